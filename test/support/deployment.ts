import type { Bucket } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { type SweepOptions, sweep } from "../../src/operations/sweep/sweep.ts";
import { createStore } from "../../src/store.ts";
import { meter } from "./meter.ts";
import { testClock } from "./test-clock.ts";

/** A metered memory bucket on a clock that the test moves. Each call of `store`, `user` or `session` is a new replica. */
export async function deployment({ ring = 1 } = {}) {
  const clock = testClock();
  const memory = memoryBucket({ clock });
  const { bucket, waitUntil, measure, settle } = meter(memory);
  const store = (through: Bucket = bucket) => createStore({ bucket: through, clock, ring, waitUntil });
  const user = (through?: Bucket) => store(through).user({ tenant: "t", user: "u" });
  const session = (id = "s", through?: Bucket) => user(through).session(id);

  // The first write to a bucket also probes it.
  await user().workspace("user", "w").createDirectory("d");
  await memory.delete(["tenants/t/users/u/workspaces/w/files/d/"]);

  async function sweepAll(options: Partial<SweepOptions> = {}) {
    await settle();
    const report = await sweep({ bucket: memory, clock, waitUntil, cursor: "", maxCalls: 1e9, ...options });
    await settle();
    return report;
  }

  return { clock, memory, measure, settle, store, user, session, sweepAll };
}

/** The prefix of `session()`. */
export const PREFIX = "tenants/t/users/u/sessions/s/";
