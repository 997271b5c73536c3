import { checkInteger } from "../../../contract/limits.ts";
import type { RunContext } from "../context.ts";
import { stale } from "../http.ts";
import type { Message } from "../protocol.ts";
import type { ThreadQuery } from "../thread/log.ts";
import { readSettled, type Settled } from "../thread/settle.ts";

/** Which of a thread's messages to load; all by default. */
export interface PageQuery {
  /** Only this many, the latest. A page with fewer has reached the thread's start. */
  last?: number;
  /** Only those before the message with this id, which is usually the first that the page has. */
  before?: string;
}

/** Entries that are read beyond a page, since not every entry is a message. */
const SPARE = 8;

/** Reads ever more of the thread's end, until that holds the page. */
export async function readPage<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  page: PageQuery = {},
  query: ThreadQuery = {},
): Promise<{ thread: Settled<M, E, X>; messages: M[] }> {
  // A query string's missing parameter is null.
  const [last, before] = [page.last ?? undefined, page.before ?? undefined];
  checkInteger("last", last);
  for (let size = (last ?? 0) * (before === undefined ? 1 : 2) + SPARE; ; size *= 4) {
    const window = last === undefined ? {} : { last: Math.min(size, Number.MAX_SAFE_INTEGER) };
    const thread = await readSettled(context, { ...query, ...window });
    const { messages, first } = thread;
    const end = before === undefined ? messages.length : messages.findLastIndex(({ id }) => id === before);
    if (end < 0 && first === 0) throw stale(`The message "${before}" is not in the thread.`);
    let start = end - (last ?? end);
    while (context.adapter.protocol.pagesNeedAnchor && messages[start]?.role === "user" && start < end) start--;
    if (start >= 0 || first === 0) return { thread, messages: messages.slice(Math.max(start, 0), end) };
  }
}
