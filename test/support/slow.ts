import pLimit from "p-limit";
import type { Bucket } from "../../src/bucket/bucket.ts";
import { type Call, intercept } from "../../src/bucket/wrappers/intercept.ts";
import { type Clock, systemClock } from "../../src/wire/clock.ts";

/** How many calls a Worker may have waiting for an answer. */
export const WORKER_CONNECTIONS = 6;

interface Slowness {
  /** Milliseconds for a round trip: half on the way there, half on the way back. */
  latency: number | ((call: Call) => number);
  connections?: number;
  clock?: Pick<Clock, "sleep">;
}

/** A bucket that is far away, behind a Worker's few connections. */
export function slow(bucket: Bucket, { latency, connections = WORKER_CONNECTIONS, clock = systemClock }: Slowness) {
  const limit = pLimit(connections);
  return intercept(bucket, (call, send) =>
    limit(async () => {
      const half = (typeof latency === "number" ? latency : latency(call)) / 2;
      await clock.sleep(half);
      return send().finally(() => clock.sleep(half));
    }),
  );
}
