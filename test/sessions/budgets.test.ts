import { expect, it } from "vitest";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { keysIn, numbered } from "../support/sessions.ts";

it("the newest 50 of 10,000 sessions cost what they do among 100, and one LIST when asked for again", async () => {
  const costs = [];
  for (const count of [100, 10_000]) {
    const { user, memory, measure, clock } = await deployment();
    const writer = user(memory);
    for (let index = 0; index < count; index++) {
      clock.advance(1);
      await writer.session(`s${index}`).update({ title: "A title" });
    }
    const reader = user();
    const { requests, roundTrips, result } = await measure(() => reader.sessions());
    expect([result.sessions.length, result.sessions[0]?.id]).toEqual([50, `s${count - 1}`]);
    expect((await measure(() => reader.sessions())).requests).toBe(1);
    costs.push({ requests, roundTrips });
  }
  expect(costs[1]).toEqual(costs[0]);
});

it.each([1, 6])(
  "deleting a session of 1,000 files and a log of %i slots takes at most 12 round trips",
  async (ring) => {
    const { session, memory, measure } = await deployment({ ring });
    const history = session().history();
    for (const entry of numbered(100)) await history.append([entry]);
    for (let index = 0; index < 1000; index++)
      await memory.put(`${PREFIX}files/${index}.txt`, new Uint8Array(1), OVERWRITE);
    expect((await measure(() => session().delete())).roundTrips).toBeLessThanOrEqual(12);
    expect(await keysIn(memory)).toEqual([`${PREFIX}history/main/head.jsonl`, `${PREFIX}session.json`]);
  },
);

it("a session too large for one step is deleted in steps that each fit a free Worker, with writers kept out between", async () => {
  const { session, memory, measure } = await deployment();
  const large = session("s", memory);
  for (let index = 0; index < 450; index++) await large.history(`log ${index}`).append(["private"]);
  for (let index = 0; index < 20_000; index++)
    await memory.put(`${PREFIX}files/${index}`, new Uint8Array(1), OVERWRITE);

  expect(await large.delete({ stepwise: true })).toHaveProperty("cursor");
  await expect(session().files.write("a", "a")).rejects.toMatchObject({ code: "session_deleting" });
  for (let more = true; more; ) {
    const { requests, result } = await measure(() => session().delete({ stepwise: true }));
    expect(requests).toBeLessThan(1000);
    more = result.cursor !== undefined;
  }
  expect(await keysIn(memory)).toHaveLength(451);
  expect(await session().history("log 7").stat()).toBeNull();
});
