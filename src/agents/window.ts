import type { HistoryLog } from "../contract/history.ts";
import { checkInteger } from "../contract/limits.ts";
import { type MessageView, viewOf } from "../wire/messages.ts";

/** Entries read ahead of a window, to see what its first messages depend on. They come in the same round trip. */
const LOOK_BACK = 32;

/** How far before a window the user's message that began its turn is looked for. */
const LONGEST_TURN = 1_000;

/** `needs` is the index of the earliest message that this one cannot be sent without; its own if there is none. */
interface Linked<T> {
  message: T;
  needs: number;
  speaker: Speaker;
}

/** "turn" is all that follows a user's message: calls, results and answers. Instructions and unknown entries have none. */
type Speaker = "user" | "turn" | undefined;

function speakerOf(view: MessageView | null): Speaker {
  if (!view || view.role === "system") return undefined;
  return view.role === "user" && !view.results.length ? "user" : "turn";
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
    const needs = answered.reduce((a, b) => Math.min(a, b), reasoningAt ?? index);
    linked.push({ message, needs, speaker: speakerOf(view) });
  }
  return linked;
}

/** The positions from which no later message needs an earlier one, in order. */
function cutsOf(linked: Linked<unknown>[]): number[] {
  const cuts: number[] = [];
  let needed = linked.length;
  for (let index = linked.length - 1; index >= 0; index--) {
    needed = Math.min(needed, linked[index]?.needs ?? index);
    if (needed === index) cuts.push(index);
  }
  return cuts.reverse();
}

/** The users' messages before which a history can be cut without parting a call from its result. */
export function turnStarts<T>(messages: readonly T[]): Set<T> {
  const linked = link(messages);
  return new Set(cutsOf(linked).flatMap((cut) => (linked[cut]?.speaker === "user" ? [linked[cut].message] : [])));
}

/**
 * The last `last` messages for a model. The window opens on a user's turn and holds no tool result without its call,
 * and starts later to keep those rules. Of a turn that is too long for it, it holds the user's message and the end.
 */
export function windowOf<T>(messages: readonly T[], last: number): T[] {
  checkInteger("last", last);
  if (last === 0) return [];
  const linked = link(messages);
  const from = (start?: number): T[] => linked.slice(start).map(({ message }) => message);
  if (linked.length <= last) return from(0);

  const cuts = cutsOf(linked);
  const cutFor = (size: number): number => cuts.find((cut) => linked.length - cut <= size) ?? cuts.at(-1) ?? 0;
  const start = cutFor(last);
  const opening = cuts.find((cut) => cut >= start && linked[cut]?.speaker === "user");
  // Instructions just before the user's message stay with it.
  const spokenBefore = linked.slice(0, opening).findLastIndex(({ speaker }) => speaker);
  if (opening !== undefined) return from(Math.max(start, spokenBefore + 1));

  const question = linked.slice(0, start).findLast(({ speaker }) => speaker === "user");
  return question && spokenBefore >= start ? [question.message, ...from(cutFor(last - 1))] : from(start);
}

/** Reads a history for a model: all of it, or its `windowOf` the last `last` entries that `keep` accepts. */
export async function readWindow<T>(history: HistoryLog<T>, last?: number, keep = (_: T) => true): Promise<T[]> {
  if (last === undefined) return (await history.read()).entries.filter(keep);
  checkInteger("last", last);
  for (let size = last + LOOK_BACK; ; size *= 4) {
    const { entries, first } = await history.read({ last: size });
    const kept = entries.filter(keep);
    const window = windowOf(kept, last);
    const opensInTurn = window.map((entry) => speakerOf(viewOf(entry))).find(Boolean) === "turn";
    if (first === 0 || kept.length >= last + (opensInTurn ? LONGEST_TURN : LOOK_BACK / 2)) return window;
  }
}
