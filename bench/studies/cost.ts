import assert from "node:assert/strict";
import { counted, type Tally } from "../../src/bucket/wrappers/counted.ts";
import { createStore, memoryBucket } from "../../src/index.ts";
import { systemClock } from "../../src/wire/clock.ts";
import { ringOf } from "../contenders/haversack.ts";
import { entries } from "../inputs.ts";
import { figure, markdown } from "../markdown.ts";
import { deferredWork, waitUntil } from "../rig/deferred.ts";

const TURNS = 100;

/** List prices in dollars for a million requests. Deletes are free on both. */
const STORES = [
  { name: "S3", ring: ringOf(false), write: 5, read: 0.4 },
  { name: "R2", ring: ringOf(true), write: 4.5, read: 0.36 },
];

const PACES = [
  { name: "Warm, a second apart", gapMs: 1000, cold: false },
  { name: "Warm, a minute apart", gapMs: 60_000, cold: false },
  { name: "Cold every time", gapMs: 60_000, cold: true },
];

/** One session from its creation. A turn loads the whole history, and appends two entries. */
async function converse(ring: number, { gapMs, cold }: (typeof PACES)[number]): Promise<Tally["byKind"]> {
  let now = Date.now();
  const { bucket, tally, reset } = counted(memoryBucket());
  const options = { bucket, ring, waitUntil, clock: { ...systemClock, now: () => now } };
  const warm = createStore(options);
  const caller = { tenant: "bench", user: "user" };
  await warm.user(caller).session("probes the bucket").update({});
  reset();
  for (let turn = 0; turn < TURNS; turn++, now += gapMs) {
    const history = (cold ? createStore(options) : warm).user(caller).session("chat").history();
    assert.equal((await history.read()).entries.length, 2 * turn);
    await history.append(entries(2));
    await deferredWork();
  }
  return tally.byKind;
}

/** What a million turns cost in bucket requests. */
export async function study(): Promise<string> {
  const rows: string[][] = [];
  for (const store of STORES) {
    for (const pace of PACES) {
      const { put, list, get, head } = await converse(store.ring, pace);
      const [writes, reads] = [(put + list) / TURNS, (get + head) / TURNS];
      const dollars = writes * store.write + reads * store.read;
      rows.push([store.name, pace.name, figure(writes, 2), figure(reads, 2), `$${figure(dollars, 2)}`]);
    }
  }
  return markdown(["Store", "Turns", "PUT and LIST a turn", "GET and HEAD a turn", "A million turns"], rows);
}
