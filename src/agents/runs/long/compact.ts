import { HaversackError } from "../../../contract/errors.ts";
import { EMPTY_VERSION } from "../../../contract/history.ts";
import { untilUncontended } from "../../contention.ts";
import { turnStarts } from "../../window.ts";
import type { RunContext } from "../context.ts";
import type { Compaction } from "../options.ts";
import type { Message } from "../protocol.ts";
import { sameJson } from "../thread/changes.ts";
import { isGone, SINCE_SUMMARY, type Thread } from "../thread/log.ts";
import type { Summary } from "../thread/values.ts";
import { coveredIn, extended } from "./summary.ts";

/** A long backlog is summarised in batches, and what has been reached is stored this often. */
const STORE_EVERY_MS = 5_000;

/** Where each batch to summarise ends, as an index of `messages`. None while they are within the threshold. */
function batchEnds<M>(messages: M[], { threshold, keep = threshold / 2, measure = () => 1 }: Compaction<M>): number[] {
  const sizeBefore = [0];
  for (const message of messages) sizeBefore.push((sizeBefore.at(-1) ?? 0) + measure(message));
  const size = (from: number, to: number): number => (sizeBefore[to] ?? 0) - (sizeBefore[from] ?? 0);
  if (!(size(0, messages.length) > threshold)) return [];
  const starts = turnStarts(messages);
  const cuts = messages.flatMap((message, index) => (index > 0 && starts.has(message) ? [index] : []));
  // The last turn always stays, however large it is.
  const end = cuts.find((cut) => size(cut, messages.length) <= keep) ?? cuts.at(-1) ?? 0;
  const ends: number[] = [];
  for (const [index, cut] of cuts.entries())
    if (cut === end || (cut < end && size(ends.at(-1) ?? 0, cuts[index + 1] ?? end) > threshold)) ends.push(cut);
  return ends;
}

/**
 * Stores a summary of the entries of `read` before `upTo`, in place of the one with the version `replaces`, and returns
 * its version. It stores nothing if another summary came first or those entries have changed. Later turns do not matter.
 */
function store<M extends Message, E, X>(
  { clock, log }: RunContext<M, E, X>,
  read: Thread<M, E, X>,
  summary: { value: Summary; upTo: number },
  replaces: string,
): Promise<string | undefined> {
  const covered = ({ entries }: Thread<M, E, X>): unknown[] => entries.slice(0, summary.upTo - read.first);
  return untilUncontended(clock, "the thread", async () => {
    const now = await log.read({ from: read.first });
    if ((now.summary?.version ?? EMPTY_VERSION) !== replaces || !sameJson(covered(now), covered(read)))
      return undefined;
    const change = { ifVersion: now.version, ifValues: { summary: replaces }, values: { summary } };
    return (await log.commit(change)).valueVersion;
  });
}

async function summarizeBacklog<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  options: Compaction<M>,
): Promise<void> {
  const { clock, log, run } = context;
  const thread = await log.read(SINCE_SUMMARY);
  const ends = batchEnds(thread.messages, options);
  let summary = thread.summary?.value;
  let version: string | undefined = thread.summary?.version ?? EMPTY_VERSION;
  let storedAt = clock.now();
  for (const [index, end] of ends.entries()) {
    const messages = thread.messages.slice(ends[index - 1] ?? 0, end);
    // A copy, since the entries are compared with the log afterwards.
    const text = await options.summarize({
      run,
      messages: structuredClone(context.attachments.asNotes(messages)),
      previous: summary?.text,
    });
    if (typeof text !== "string" || !text.trim())
      throw new HaversackError("invalid_request", "compact.summarize must return a text that is not empty.");
    summary = extended(summary, text.toWellFormed(), messages);
    if (end !== ends.at(-1) && clock.now() - storedAt < STORE_EVERY_MS) continue;
    version = await store(context, thread, { value: summary, upTo: thread.positions[end] as number }, version);
    if (version === undefined) return;
    storedAt = clock.now();
  }
}

/** After a turn, summarises what has grown past the threshold. `saved` is the thread as the turn left it. */
export async function compact<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  saved: Thread<M, E, X>,
): Promise<void> {
  const options = context.adapter.options.compact;
  if (!options || !batchEnds(saved.messages.slice(coveredIn(saved)), options).length) return;
  await summarizeBacklog(context, options).catch((error: unknown) => {
    if (!isGone(error)) throw error;
  });
}
