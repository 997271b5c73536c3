import { IN_WORKERD } from "./body.ts";
import { BucketFault } from "./bucket.ts";

/** How long a store has to begin its answer to a read. */
export const READ_MS = 5_000;

/** How long it has to delete a thousand keys, or to copy or join gigabytes. */
export const BULK_MS = 120_000;

const WRITE_MS = 10_000;
const SLOWEST_BYTES_PER_MS = 32;

/** A streamed body goes no faster than its sender, who may be on a poor line. */
const SLOWEST_STREAMED_BYTES_PER_MS = 4;

/** The longest that a timer can be set for. */
const LONGEST_MS = 2 ** 31 - 1;

/** How many calls of one request a Worker lets wait for an answer. The rest queue, unseen. */
const WORKER_CONNECTIONS = 6;

/** A call whose timer is this late belongs to a request that was cancelled. */
const LOST_AFTER_MS = 1_000;

/** How long moving this many bytes may take. */
export function allowanceFor(bytes: number, isStreamed = false): number {
  const rate = isStreamed ? SLOWEST_STREAMED_BYTES_PER_MS : SLOWEST_BYTES_PER_MS;
  return Math.min(WRITE_MS + Math.ceil(bytes / rate), LONGEST_MS);
}

/** Plain data, since other requests read and write it. */
interface Pending {
  dueAt: number;
  /** It may have got its connection only after its timer was set. */
  movedUp: boolean;
}

/** Runs one call to `store`. It fails as `unsure` once it has had `allowance` milliseconds, and its signal then aborts. */
export type TimeLimit = <T>(store: string, allowance: number, send: (signal: AbortSignal) => Promise<T>) => Promise<T>;

/** Time that a call may have spent queueing for one of `connections` does not count against it. */
export function timeLimit(connections: number): TimeLimit {
  const pending = new Set<Pending>();

  function isQueued(call: Pending): boolean {
    let ahead = 0;
    for (const other of pending) {
      if (other === call) break;
      if (Date.now() > other.dueAt + LOST_AFTER_MS) pending.delete(other);
      else if (++ahead >= connections) return true;
    }
    return false;
  }

  function release(call: Pending): void {
    if (pending.size > connections) {
      const calls = [...pending];
      for (const later of calls.slice(Math.max(connections, calls.indexOf(call) + 1))) later.movedUp = true;
    }
    pending.delete(call);
  }

  return (store, allowance, send) =>
    new Promise((resolve, reject) => {
      const call: Pending = { dueAt: 0, movedUp: false };
      const late = new AbortController();
      let timer: ReturnType<typeof setTimeout>;
      function wait(): void {
        Object.assign(call, { dueAt: Date.now() + allowance, movedUp: false });
        timer = setTimeout(() => (call.movedUp || isQueued(call) ? wait() : giveUp()), allowance);
      }
      // This moves nobody up: when a store hangs, the calls in the queue fail with those ahead of them.
      function giveUp(): void {
        pending.delete(call);
        reject(new BucketFault("unsure", `${store} did not answer within ${Math.round(allowance / 1000)} s.`));
        late.abort();
      }
      const answer = send(late.signal);
      pending.add(call);
      wait();
      answer
        .finally(() => {
          clearTimeout(timer);
          if (pending.has(call)) release(call);
        })
        .then(resolve, reject);
    });
}

/** The limit on this runtime's calls to R2 and S3. */
export const withinTime: TimeLimit = timeLimit(IN_WORKERD ? WORKER_CONNECTIONS : Number.POSITIVE_INFINITY);
