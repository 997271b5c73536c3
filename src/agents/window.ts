import type { HistoryLog } from "../contract/history.ts";
import { checkInteger } from "../contract/limits.ts";
import { viewOf } from "../wire/messages.ts";

/** Entries read ahead of a window, to see what its first messages depend on. They come in the same round trip. */
const LOOK_BACK = 32;

/** `needs` is the index of the earliest message that this one cannot be sent without; its own if there is none. */
interface Linked<T> {
  message: T;
  needs: number;
}

/** Links each message to what it needs, and leaves out results whose call is not there at all. */
function link<T>(messages: readonly T[]): Linked<T>[] {
  const linked: Linked<T>[] = [];
  const callAt = new Map<string, number>();
  let reasoningAt: number | undefined;
  for (const message of messages) {
    const index = linked.length;
    const view = viewOf(message);
    const own = new Set(view?.calls.map(({ id }) => id));
    const answered = view?.results.filter(({ id }) => !own.has(id)).map(({ id }) => callAt.get(id) ?? -1) ?? [];
    if (answered.includes(-1)) continue;
    for (const id of own) callAt.set(id, index);
    // OpenAI refuses a reply's items without the reasoning item that led to them.
    if (view?.role !== "assistant") reasoningAt = undefined;
    else if (view.reasoning !== undefined && !view.text && !own.size) reasoningAt ??= index;
    linked.push({ message, needs: answered.reduce((a, b) => Math.min(a, b), reasoningAt ?? index) });
  }
  return linked;
}

/**
 * The last `last` messages for a model, never a tool result without its call. The window starts later to keep that
 * rule; only if nothing would be left does it start earlier.
 */
export function windowOf<T>(messages: readonly T[], last: number): T[] {
  checkInteger("last", last);
  if (last === 0) return [];
  const linked = link(messages);
  let start: number | undefined;
  let needed = linked.length;
  for (let index = linked.length - 1; index >= 0; index--) {
    if (start !== undefined && linked.length - index > last) break;
    needed = Math.min(needed, linked[index]?.needs ?? index);
    if (needed === index) start = index;
  }
  return linked.slice(start).map(({ message }) => message);
}

/** Reads a history for a model: all of it, or its `windowOf` the last `last` entries that `keep` accepts. */
export async function readWindow<T>(history: HistoryLog<T>, last?: number, keep = (_: T) => true): Promise<T[]> {
  if (last === undefined) return (await history.read()).entries.filter(keep);
  checkInteger("last", last);
  for (let size = last + LOOK_BACK; ; size *= 4) {
    const { entries, first } = await history.read({ last: size });
    const kept = entries.filter(keep);
    if (first === 0 || kept.length >= last + LOOK_BACK / 2) return windowOf(kept, last);
  }
}
