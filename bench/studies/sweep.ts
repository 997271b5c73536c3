import assert from "node:assert/strict";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { listAll } from "../../src/bucket/listing.ts";
import { counted, type Tally } from "../../src/bucket/wrappers/counted.ts";
import { toBytes, toText } from "../../src/contract/bytes.ts";
import { createStore, memoryBucket, type SweepOptions, sweep } from "../../src/index.ts";
import { systemClock } from "../../src/wire/clock.ts";
import { figure, markdown } from "../markdown.ts";
import type { Outcome } from "../report.ts";

const SESSIONS = Number(process.env.SWEEP_SESSIONS ?? 100_000);
const ACTIVE = SESSIONS / 100;
const SESSIONS_PER_USER = 10;
const TENANTS = 10;
const MINUTE = 60_000;

/** R2's list prices in dollars for a million requests. Deletes are free. */
const dollars = ({ byKind }: Tally): number => 4.5 * (byKind.put + byKind.list) + 0.36 * (byKind.get + byKind.head);

/** Counts the sweep's calls in a bucket in memory with R2's ring, on a clock that jumps from step to step. */
export async function study(): Promise<Outcome> {
  let now = Date.now();
  const clock = { ...systemClock, now: (): number => now, sleep: async (): Promise<void> => {} };
  const memory = memoryBucket({ clock });
  const store = createStore({ bucket: memory, clock, ring: 4 });
  const idsOf = (index: number): { tenant: string; user: string } => {
    const user = Math.floor(index / SESSIONS_PER_USER);
    return { tenant: `t${user % TENANTS}`, user: `u${user}` };
  };
  const active = Array.from({ length: ACTIVE }, (_, at) => store.user(idsOf(at * 100)).session(`s${at * 100}`));

  // The idle sessions are copies of one, which is far quicker than writing each.
  await store.user({ tenant: "model", user: "model" }).session("model").history().append(["Hello"]);
  const listed = await listAll(memory, "tenants/");
  const model: [string, string][] = [];
  for (const { key } of listed) model.push([key, toText((await (await memory.get(key))?.bytes()) ?? toBytes(""))]);
  await memory.delete([...listed, ...(await listAll(memory, "due/"))].map(({ key }) => key));
  for (let index = 0; index < SESSIONS; index++) {
    const { tenant, user } = idsOf(index);
    const own = (text: string): string =>
      text.replace("model/users/model", `${tenant}/users/${user}`).replaceAll("model", `s${index}`);
    for (const [key, body] of model) await memory.put(own(key), toBytes(own(body)), OVERWRITE);
  }

  const rows: string[][] = [];
  /** Steps of 9,000 calls, `minutes` later, until nothing is due. Returns how many sessions expired. */
  async function measure(label: string, minutes: number, options: Partial<SweepOptions> = {}): Promise<number> {
    now += minutes * MINUTE;
    const { bucket, tally } = counted(memory);
    const began = performance.now();
    let [steps, visits, expired] = [0, 0, 0];
    for (let backlog = 1; backlog > 0; steps++) {
      const report = await sweep({ bucket, clock, ring: 4, maxCalls: 9_000, auditCalls: 0, ...options });
      assert.deepEqual(report.problems, []);
      [backlog, visits, expired] = [report.backlog, visits + report.visits, expired + report.expiredSessions];
    }
    const each = visits ? [figure(tally.requests / visits), figure(dollars(tally) / visits)] : ["", ""];
    rows.push([label, ...[steps, visits, tally.requests].map(String), ...each, figure(performance.now() - began)]);
    return expired;
  }

  now += 60 * MINUTE;
  await measure("Nothing is due", 0);
  for (const session of active) await session.history().append(["Hello again"]);
  await measure("1% were just written to", 1);
  await measure("The same, once settled", 10);
  await measure("Nothing is due", 10);
  for (const session of active) await session.update({ expiresAt: new Date(now + 30 * MINUTE).toISOString() });
  await measure("1% were given an expiry", 10);
  assert.equal(await measure("They expire", 20), ACTIVE);
  await measure("Their tombstones go", 60);

  const { bucket, tally } = counted(memory);
  const { cursor = "" } = await sweep({ bucket, clock, ring: 4, maxCalls: 9_000 });
  const audited = (await listAll(memory, "tenants/")).filter(({ key }) => key < cursor && key.endsWith("session.json"));
  const each = [figure(tally.requests / audited.length), figure(dollars(tally) / audited.length)];
  rows.push(["One step of the audit", "1", String(audited.length), String(tally.requests), ...each, ""]);
  const heads = [`${SESSIONS} sessions`, "Steps", "Visits", "Calls", "Calls a visit", "$ a million visits on R2", "ms"];
  return { scores: {}, text: markdown(heads, rows) };
}
