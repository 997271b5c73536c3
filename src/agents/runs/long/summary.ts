import CRC32 from "crc-32";
import type { Message, Protocol, Reach } from "../protocol.ts";
import { idsOf } from "../thread/changes.ts";
import type { Thread } from "../thread/log.ts";
import type { Summary } from "../thread/values.ts";

/** The id of the message that holds the summary. Only the model gets that message. */
export const SUMMARY_ID = "haversack-summary";

const MOST_ASKED = 100;

/** The summary that covers `messages` as well as all that `earlier` did. */
export function extended(earlier: Summary | undefined, text: string, messages: readonly Message[]): Summary {
  const added = messages.filter(({ role }) => role === "user").map(({ id }) => CRC32.str(id));
  const asked = [...(earlier?.asked ?? []), ...added];
  return { text, asked: asked.toSpliced(1, asked.length - MOST_ASKED) };
}

/** How many of the messages that were read lie before the summary's position. */
export function coveredIn({ positions, summary }: Thread<unknown, unknown, unknown>): number {
  return positions.findLastIndex((position) => position < (summary?.upTo ?? 0)) + 1;
}

/** Whether the request builds on one of the messages that were read, or needs none. */
export function isAnchored({ messages }: { messages: readonly Message[] }, { anchors }: Reach = {}): boolean {
  const ids = idsOf(messages);
  return anchors?.some((id) => ids.has(id)) ?? true;
}

/** Whether a request can be judged without the messages that were left unread. */
export function suffices(thread: Thread<Message, unknown, unknown>, reach: Reach = {}): boolean {
  const isRepeat = reach.brings !== undefined && thread.summary?.value.asked.includes(CRC32.str(reach.brings));
  return thread.first === 0 || (isAnchored(thread, reach) && !isRepeat);
}

/** Puts the summary in place of what it covers, in the thread's messages or in a prompt that was made of them. */
export function condenser<M extends Message, E, X>(
  { userMessage }: Protocol<M, E, X>,
  thread: Thread<M, E, X>,
): (messages: M[]) => M[] {
  const { summary } = thread;
  const next = thread.messages[coveredIn(thread)];
  if (!summary || !next) return (messages) => messages;
  const opening = userMessage(SUMMARY_ID, `This is a summary of the conversation so far.\n\n${summary.value.text}`);
  return (messages) => {
    const start = messages.findLastIndex(({ id }) => id === next.id);
    return [opening, ...messages.slice(Math.max(start, 0))];
  };
}
