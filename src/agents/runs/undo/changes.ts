import { invalidCursor } from "../../../contract/errors.ts";
import type { Changes, ChangesOptions } from "../../../contract/versions.ts";
import type { RunContext } from "../context.ts";
import type { Message } from "../protocol.ts";
import { entriesOf, locate, replyAround } from "../thread/lines.ts";
import { readSettled } from "../thread/settle.ts";
import { labelsOf } from "./moves.ts";

async function labelsOfReply<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  messageId: string,
): Promise<string[]> {
  const thread = await readSettled(context, { branches: true });
  if (thread.lease?.value.label === messageId) return [messageId];
  const line = await locate(context, thread, messageId);
  return labelsOf(entriesOf(line, ...replyAround(context.adapter.protocol, line.messages, line.index)));
}

/** A reply that took several runs, as after an approval, may have a label for each. Their changes come in that order. */
export async function changesOf<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  messageId: string,
  { cursor, ...options }: ChangesOptions = {},
): Promise<Changes> {
  const [, start, within] = /^(\d+):(.*)$/s.exec(cursor ?? "0:") ?? [];
  const labels = await labelsOfReply(context, messageId);
  if (cursor !== undefined && !labels[Number(start)]) throw invalidCursor("this reply's changes");
  const changes: Changes["changes"] = [];
  for (const [index, label] of [...labels.entries()].slice(Number(start))) {
    if (changes.length === options.limit) return { changes, cursor: `${index}:` };
    const limit = options.limit && options.limit - changes.length;
    const files = await context.files.workspace();
    const page = await files.changes(label, {
      ...options,
      limit,
      cursor: (index === Number(start) && within) || undefined,
    });
    changes.push(...page.changes);
    if (page.cursor !== undefined) return { changes, cursor: `${index}:${page.cursor}` };
  }
  return { changes };
}
