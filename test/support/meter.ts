import { setImmediate } from "node:timers/promises";
import type { Bucket } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { counted, type Tally } from "../../src/bucket/wrappers/counted.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { WORKER_CONNECTIONS } from "./slow.ts";

/** Sends calls in lock-step waves and answers each wave at once, so that counts do not depend on timing. */
export function inWaves(bucket: Bucket, width = WORKER_CONNECTIONS): Bucket {
  const waiting: (() => Promise<() => void>)[] = [];
  let running = false;

  async function run() {
    running = true;
    for (await setImmediate(); waiting.length > 0; await setImmediate()) {
      const answers = await Promise.all(waiting.splice(0, width).map((send) => send()));
      for (const answer of answers) answer();
    }
    running = false;
  }

  return intercept(
    bucket,
    (call, send) =>
      new Promise((resolve) => {
        waiting.push(async () => {
          const result = send();
          const ended = result.catch(() => {});
          // A streamed body may itself be read from this bucket, so its wave cannot wait for it.
          if (!call.body || call.body instanceof Uint8Array) await ended;
          return () => resolve(result);
        });
        if (!running) run();
      }),
  );
}

/**
 * For budget tests. Give `bucket` and `waitUntil` to the store; `measure` then says what one operation cost on the way
 * to its answer, with a Worker's six connections. Work that it left running is finished afterwards, and not counted.
 */
export function meter(store: Bucket = memoryBucket(), width = WORKER_CONNECTIONS) {
  const { bucket, tally, reset } = counted(store);
  const deferred: Promise<unknown>[] = [];

  async function settle() {
    while (deferred.length > 0) await Promise.allSettled(deferred.splice(0));
  }

  async function measure<T>(operation: () => Promise<T>): Promise<Tally & { result: T }> {
    await settle();
    reset();
    const result = await operation();
    const cost = structuredClone(tally);
    await settle();
    return { ...cost, result };
  }

  const waitUntil = (work: Promise<unknown>) => void deferred.push(work);
  return { bucket: inWaves(bucket, width), waitUntil, measure, settle };
}
