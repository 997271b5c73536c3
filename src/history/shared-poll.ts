import type { LogFolder } from "../log/folder.ts";
import { loadChunk } from "../log/format/chunk.ts";
import type { Head } from "../log/format/head.ts";
import { isChunk, type Piece } from "../log/format/sequence.ts";
import { versionOf } from "../log/format/version.ts";
import { readRing } from "../log/ring.ts";
import type { Clock } from "../wire/clock.ts";

/** A Worker can lose a request without notice, so nobody waits longer than this for a read that another began. */
const PATIENCE_MS = 3_000;

/** A newcomer need not wait for the next poll, unless another newcomer has had its way within this time. */
const EARLY_POLL_MS = 1_000;

/** A bucket cannot notify, so it is polled: quickly in a burst, within a second while active, slowly when idle. */
function pollInterval(quietFor: number): number {
  if (quietFor < 3_000) return 250;
  return quietFor < 60_000 ? 700 : 4_000;
}

/** Waits for `event`, which may be another request's, on a timer of this one. False if the time ran out. */
async function within(clock: Clock, wait: number, event: Promise<unknown>, signal?: AbortSignal): Promise<boolean> {
  const timer = new AbortController();
  const stop = (): void => timer.abort();
  signal?.addEventListener("abort", stop);
  try {
    return await Promise.race([event.then(() => true), clock.sleep(wait, timer.signal).then(() => false)]);
  } finally {
    signal?.removeEventListener("abort", stop);
    stop();
  }
}

/** The polls of one log in this instance, numbered as they start. Whichever follower finds one due makes it. */
class Polls {
  started = 0;
  startedAt = 0;
  /** How many have gone to the bucket. One that has not yet done so still serves a newcomer. */
  sent = 0;
  earlyAt = Number.NEGATIVE_INFINITY;
  changedAt = 0;
  last?: { number: number; endedAt: number; result: PromiseSettledResult<Head> };
  /** Wakes each follower that waits for a poll to end. */
  readonly waiting = new Set<() => void>();

  get isUnderWay(): boolean {
    return this.started > (this.last?.number ?? 0);
  }

  nextEnd(): Promise<void> {
    return new Promise((resolve) => this.waiting.add(resolve));
  }

  async poll(log: LogFolder): Promise<void> {
    const { clock } = log.runtime;
    const number = ++this.started;
    this.startedAt = clock.now();
    // Lets the followers that begin in one tick meet.
    await Promise.resolve();
    this.sent = number;
    const [result] = await Promise.allSettled([readRing(log, "poll").then(({ head }) => head)]);
    if (number < (this.last?.number ?? 0)) return;
    const [before, after] = [this.last?.result, result].map((each) => each && "value" in each && versionOf(each.value));
    if (before !== after) this.changedAt = clock.now();
    this.last = { number, endedAt: clock.now(), result };
    for (const wake of this.waiting) wake();
    this.waiting.clear();
  }
}

/**
 * The log's head, again and again, from polls that all its followers in this instance share. Each head was read after
 * this call and after the head before it. With `atOnce`, the first is read without any wait.
 */
export async function* headsOf(log: LogFolder, atOnce: boolean, signal?: AbortSignal): AsyncGenerator<Head> {
  const { cache, clock } = log.runtime;
  const section = cache.section<Polls>("polls");
  const polls = section.get(log.bucket.identity) ?? new Polls();
  section.set(log.bucket.identity, polls);
  let seen = polls.sent;
  polls.changedAt = clock.now();
  let isDue = polls.started === seen && (atOnce || Math.abs(clock.now() - polls.earlyAt) >= EARLY_POLL_MS);
  if (isDue) polls.earlyAt = clock.now();

  while (!signal?.aborted) {
    const { last, started, isUnderWay } = polls;
    const interval = pollInterval(clock.now() - polls.changedAt);
    const age = Math.abs(clock.now() - (last?.endedAt ?? 0));
    // A follower that was slow to ask must not get a head from long ago: its entries may have been redacted since.
    if (last && last.number > seen && age <= PATIENCE_MS) {
      [seen, isDue] = [last.number, false];
      if (last.result.status === "rejected") throw last.result.reason;
      // The head is counted here too, since it may outlive its own place in the cache.
      section.set(log.bucket.identity, polls, last.result.value.entries.tail.bytes.length);
      yield last.result.value;
      continue;
    }
    const wait = isUnderWay ? PATIENCE_MS - Math.abs(clock.now() - polls.startedAt) : interval - age;
    if (isDue || wait <= 0) {
      isDue = false;
      await polls.poll(log);
    } else isDue = !(await within(clock, wait, polls.nextEnd(), signal)) && polls.started === started;
  }
}

/** Brings a chunk into the cache by one GET, however many followers come to it together. A failure is left to the read. */
export async function loadOnce(log: LogFolder, piece: Piece): Promise<void> {
  if (!isChunk(piece)) return;
  const loads = log.runtime.cache.section<Promise<unknown>>("chunk loads");
  const id = log.bucket.identity + piece.key;
  const running = loads.get(id);
  if (running && (await within(log.runtime.clock, PATIENCE_MS, running))) return;
  const loading = loadChunk(log, piece).catch(() => {});
  loads.set(id, loading);
  await loading;
  loads.delete(id);
}
