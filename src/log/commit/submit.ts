import { HaversackError } from "../../contract/errors.ts";
import type { Commit } from "../../contract/history.ts";
import type { Clock } from "../../wire/clock.ts";
import { DEADLINE_MS } from "../../wire/retry.ts";
import { type LogWrite, NO_CHANGE } from "./change.ts";
import { commitAll, type NamedLog } from "./committer.ts";

const MAX_BATCH = 64;
const MAX_BATCH_BYTES = 4 * 1024 * 1024;

/** After a shared commit, its writers tend to come straight back; the first one waits this long for the rest. */
const LINGER_MS = 8;
const RETURN_MS = 50;

/** A Worker can lose a leader without notice. One that has held the lane for this long is overtaken, which is safe. */
const PATIENCE_MS = 3_000;

interface Waiter {
  change: LogWrite;
  result?: PromiseSettledResult<Commit>;
  /** Ends the waiter's current nap. */
  wake(): void;
}

/** One log's writes within this instance. They take turns to lead a commit, so no request works on for others. */
interface Lane {
  waiting: Waiter[];
  leader?: { waiter: Waiter; since: number };
  /** How many writers were active at the end of the last commit, and when that was. */
  crowd: { size: number; at: number };
}

/** The timer also tells a Worker's runtime that this request is not hung while another one does its I/O. */
function nap(clock: Clock, waiter: Waiter, milliseconds: number): Promise<void> {
  const alarm = new AbortController();
  waiter.wake = () => alarm.abort();
  return clock.sleep(milliseconds, alarm.signal);
}

/** Removes the leader from the lane, with the appends that can share its commit. */
function takeBatch(lane: Lane, leader: Waiter): Waiter[] {
  const shared: Waiter[] = [];
  let bytes = 0;
  for (const waiter of lane.waiting) {
    bytes += waiter.change.sharedBytes ?? Number.POSITIVE_INFINITY;
    if (bytes > MAX_BATCH_BYTES || shared.length === MAX_BATCH) break;
    shared.push(waiter);
  }
  const batch = shared.includes(leader) ? shared : [leader];
  lane.waiting = lane.waiting.filter((waiter) => !batch.includes(waiter));
  return batch;
}

async function lead(log: NamedLog, lane: Lane, leader: Waiter): Promise<void> {
  const { clock } = log.runtime;
  lane.leader = { waiter: leader, since: clock.now() };
  const expectsMore = lane.waiting.length < lane.crowd.size && clock.now() - lane.crowd.at < RETURN_MS;
  // Without a crowd, yielding once still lets the appends of one tick meet.
  await (expectsMore && leader.change.sharedBytes !== undefined ? nap(clock, leader, LINGER_MS) : undefined);

  const batch = lane.waiting.includes(leader) ? takeBatch(lane, leader) : [];
  const results = batch.length
    ? await commitAll(
        log,
        batch.map(({ change }) => ({ change })),
      )
    : [];
  for (const [index, waiter] of batch.entries()) {
    waiter.result = results[index];
    waiter.wake();
  }
  if (lane.leader?.waiter !== leader) return;
  lane.leader = undefined;
  lane.crowd = { size: Math.min(batch.length + lane.waiting.length, MAX_BATCH), at: clock.now() };
  // All of them, since the first in line may belong to a request that is gone.
  for (const waiter of lane.waiting.slice(0, MAX_BATCH)) waiter.wake();
}

function laneOf(log: NamedLog): Lane {
  const lanes = log.runtime.cache.section<Lane>("lane");
  const lane = lanes.get(log.bucket.identity) ?? { waiting: [], crowd: { size: 0, at: 0 } };
  lanes.set(log.bucket.identity, lane);
  return lane;
}

async function takeTurn(log: NamedLog, lane: Lane, waiter: Waiter): Promise<void> {
  const { clock } = log.runtime;
  while (lane.waiting.includes(waiter)) {
    const heldFor = lane.leader ? Math.abs(clock.now() - lane.leader.since) : PATIENCE_MS;
    await (heldFor >= PATIENCE_MS ? lead(log, lane, waiter) : nap(clock, waiter, PATIENCE_MS - heldFor));
  }
  if (!waiter.result) await nap(clock, waiter, DEADLINE_MS + PATIENCE_MS);
}

/** Commits one change. Appends that meet in this instance share a PUT, each with its own answer. */
export async function submit(log: NamedLog, change: LogWrite): Promise<Commit> {
  const lane = laneOf(log);
  // Once the caller is told to repeat the write, a commit that is still trying must not store it as well.
  let abandoned = false;
  const plan: LogWrite["plan"] = (head) => (abandoned ? NO_CHANGE : change.plan(head));
  const waiter: Waiter = { change: { ...change, plan }, wake: () => {} };
  lane.waiting.push(waiter);
  if (lane.waiting.length === lane.crowd.size) lane.leader?.waiter.wake();

  const turn = takeTurn(log, lane, waiter);
  // Others may come to depend on this turn, so it must outlive a cancelled request.
  log.runtime.defer(turn);
  await turn;
  if (!waiter.result) {
    abandoned = true;
    const message = "The write was handed to a commit that never answered. Read before repeating it.";
    throw new HaversackError("outcome_unknown", message, { repeatable: change.identity?.list === "keyed" });
  }
  if (waiter.result.status === "rejected") throw waiter.result.reason;
  return waiter.result.value;
}
