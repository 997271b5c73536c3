import { hidingFork } from "../bucket/session-view.ts";
import { HaversackError, hasCode } from "../contract/errors.ts";
import type { HistoryPage, HistoryStream, HistoryWindow } from "../contract/history.ts";
import { checkInteger } from "../contract/limits.ts";
import type { LogFolder } from "../log/folder.ts";
import { logBusy } from "../log/folder.ts";
import type { Head } from "../log/format/head.ts";
import { gatherLines, type PlacedBlock, readSpans, spansOf } from "../log/format/sequence.ts";
import { continues, versionOf } from "../log/format/version.ts";
import type { Ring } from "../log/ring.ts";
import { readRing, ringAfterMiss } from "../log/ring.ts";
import { retry, TryAgain } from "../wire/retry.ts";
import { streamFrom } from "../wire/streams.ts";

/** An export loads this much before it answers, so that in most logs a fault is an error and not a cut stream. */
const PRELOAD_BYTES = 4 * 1024 * 1024;

/** The entries `from` up to `to` of `head`, through any merging of chunks meanwhile. A splice ends it with an error. */
export async function* readBlocks(log: LogFolder, head: Head, from: number, to: number): AsyncGenerator<PlacedBlock> {
  for (let current = head, position = from; position < to; ) {
    try {
      for await (const block of readSpans(log, spansOf(current.entries, position, to))) {
        position += block.count;
        yield block;
      }
    } catch (error) {
      current = (await ringAfterMiss(log, current, error)).head;
      if (!continues(current, head))
        throw new HaversackError("history_changed", "The log was spliced or deleted while it was read. Read it again.");
    }
  }
}

/** Runs `use` on the current head, and again on a newer one if the log changes under it. */
export async function withHead<T>(log: LogFolder, use: (head: Head, ring: Ring) => Promise<T>): Promise<T> {
  return retry(log.runtime.clock, async () => {
    const ring = await readRing(log);
    return use(ring.head, ring).catch(async (error: unknown) => {
      if (hasCode(error, "history_changed")) return new TryAgain(error);
      await ringAfterMiss(log, ring.head, error);
      return new TryAgain(logBusy(), "at once");
    });
  });
}

/** A turn is a load and then a write. Readying the fence meanwhile saves that write a round trip or two. */
export async function readyToWrite<T>(log: LogFolder, read: (log: LogFolder) => Promise<T>): Promise<T> {
  const prepare = (): Promise<void> => log.fence.prepare();
  const prepared = log.view?.lookOnce(prepare) ?? prepare();
  const [result] = await Promise.all([read(hidingFork({ ...log, prepared }, () => prepared)), prepared]);
  return result;
}

export function checkWindow({ last, from, limit }: HistoryWindow): void {
  checkInteger("last", last);
  checkInteger("from", from);
  checkInteger("limit", limit);
  if (last !== undefined && (from !== undefined || limit !== undefined)) {
    throw new HaversackError("invalid_request", "Give either last, or from and limit.");
  }
}

function bounds({ count }: Head, { last, from = 0, limit = count }: HistoryWindow): [first: number, end: number] {
  return last === undefined
    ? [Math.min(from, count), Math.min(from + limit, count)]
    : [Math.max(count - last, 0), count];
}

export async function pageOf(log: LogFolder, head: Head, window: HistoryWindow): Promise<HistoryPage<string>> {
  const [first, end] = bounds(head, window);
  const entries = await gatherLines(log, readBlocks(log, head, first, end));
  return { entries, first, count: head.count, version: versionOf(head) };
}

export async function streamOf(log: LogFolder, head: Head, window: HistoryWindow): Promise<HistoryStream> {
  const [first, end] = bounds(head, window);
  const blocks = readBlocks(log, head, first, end);
  const preloaded: PlacedBlock[] = [];
  for (let size = 0; size < PRELOAD_BYTES; ) {
    const next = await blocks.next();
    if (next.done) break;
    preloaded.push(next.value);
    size += next.value.bytes.length;
  }
  // Copies, because the reader owns what it is given and these bytes are the cache's.
  async function* body(): AsyncGenerator<Uint8Array> {
    for (const block of preloaded.splice(0)) yield new Uint8Array(block.bytes);
    for await (const block of blocks) yield new Uint8Array(block.bytes);
  }
  return { first, length: end - first, count: head.count, version: versionOf(head), body: streamFrom(body()) };
}

export async function read(log: LogFolder, window: HistoryWindow = {}): Promise<HistoryPage<string>> {
  checkWindow(window);
  return withHead(log, (head) => pageOf(log, head, window));
}

export async function exportJsonl(log: LogFolder, window: HistoryWindow = {}): Promise<HistoryStream> {
  checkWindow(window);
  return withHead(log, (head) => streamOf(log, head, window));
}
