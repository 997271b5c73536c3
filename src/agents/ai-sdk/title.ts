import type { UIMessage } from "ai";
import { hasCode } from "../../contract/errors.ts";
import { excerpt } from "../../wire/text.ts";
import type { Run } from "../run.ts";

/** Makes a thread's title from its first message. Returning nothing leaves it without one. */
export type Titler<Message extends UIMessage = UIMessage> = (
  first: Message,
  run: Run,
) => string | undefined | Promise<string | undefined>;

const TITLE_LENGTH = 80;

/** A title for `createChat`: the message's first words, or else the name of its first file. */
export function firstWords({ parts }: UIMessage): string | undefined {
  const texts = parts.flatMap((part) => (part.type === "text" ? part.text : []));
  const names = parts.flatMap((part) => (part.type === "file" && part.filename) || []);
  const text = [...texts, ...names].map((each) => each.replace(/[\s\p{Cc}]+/gu, " ").trim()).find(Boolean);
  return (text && text.length > TITLE_LENGTH ? `${excerpt(text, 0, TITLE_LENGTH - 1)}…` : text)?.toWellFormed();
}

/** Gives the thread a title, unless it has one or has been deleted. */
export async function giveTitle(run: Run, first: UIMessage, titler: Titler): Promise<void> {
  let title: string | undefined;
  // The record's version also changes with activity, so a conflict need not mean that someone has named it.
  for (let attempts = 3; attempts > 0; attempts--) {
    const info = await run.session().info();
    if (!info || info.title !== undefined) return;
    title ??= await titler(first, run);
    if (!title) return;
    try {
      return void (await run.session().update({ title }, { ifVersion: info.version, touch: false }));
    } catch (error) {
      if (!hasCode(error, "precondition_failed", "session_deleted", "session_deleting")) throw error;
    }
  }
}
