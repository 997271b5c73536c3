import { expect } from "vitest";
import { type Bucket, BucketFault, OVERWRITE } from "../../../src/bucket/bucket.ts";
import { type Call, intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { slotsFor } from "../../../src/log/slots.ts";
import { sweep } from "../../../src/operations/sweep/sweep.ts";
import { createStore } from "../../../src/store.ts";
import { bucketWith, STORES } from "../../support/abilities.ts";
import { meter } from "../../support/meter.ts";
import { contentsOf } from "../../support/sessions.ts";
import { testClock } from "../../support/test-clock.ts";

export const USER = "tenants/t/users/u/";
export const [SOURCE, TARGET] = [`${USER}sessions/source/`, `${USER}sessions/copy/`];
export const MiB = 1024 * 1024;

export const R2_RING = slotsFor({ runtime: {}, bucket: { throttlesKeys: true } });

/** More files than one step copies. */
export const MANY = 800;

/** A source with one entry and `files` files. Each call of `user` is a new replica. */
export async function withSource(files: number, { can = STORES.r2, ring = 1 } = {}) {
  const still = testClock();
  const clock = {
    ...still,
    sleep(milliseconds: number, signal?: AbortSignal) {
      if (!signal) still.advance(milliseconds);
      return still.sleep(signal ? milliseconds : 0, signal);
    },
  };
  const memory = bucketWith(can, { clock });
  const { bucket, waitUntil, measure, settle } = meter(memory);
  const user = (through: Bucket = memory) =>
    createStore({ bucket: through, clock, ring, waitUntil }).user({ tenant: "t", user: "u" });
  const [source, copy] = [user().session("source"), user().session("copy")];
  await source.history().append([{ id: "first" }]);
  for (let index = 0; index < files; index++)
    await memory.put(`${SOURCE}files/m${1000 + index}`, toBytes(`text ${index}`), OVERWRITE, {
      contentType: "text/x-a",
    });

  /** A replica that runs `event` before the first call that fits. */
  function meeting(fits: (call: Call) => boolean, event: () => Promise<unknown>) {
    let hasHappened = false;
    return user(
      intercept(memory, async (call, send) => {
        if (!hasHappened && fits(call)) {
          hasHappened = true;
          await event();
        }
        return send();
      }),
    );
  }
  const filesIn = async (prefix: string) =>
    [...(await contentsOf(memory, `${prefix}files/`))].map(([key, text]) => [key.slice(prefix.length), text]);
  const expectWhole = async () => expect(await filesIn(TARGET)).toEqual(await filesIn(SOURCE));
  const listed = async () => (await user().sessions()).sessions.map(({ id }) => id).sort();
  const sweepAll = () => sweep({ bucket: memory, clock, waitUntil, cursor: "", maxCalls: 1e9 });
  const metered = () => user(bucket);
  return { clock, memory, user, metered, measure, settle, source, copy, meeting, expectWhole, listed, sweepAll };
}

export const reads = (key: string) => (call: Call) => call.method === "get" && call.keys[0] === key;
export const writesFile = (call: Call) => call.writes && call.keys[0].startsWith(`${TARGET}files/`);
export const down = (memory: Bucket, fits: (call: Call) => boolean) =>
  intercept(memory, (call, send) => (fits(call) ? Promise.reject(new BucketFault("unsure", "Down.")) : send()));
