import { expect, it } from "vitest";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { contentsOf, expectError, idsOf, keysHolding } from "../support/sessions.ts";

const RECORD = `${PREFIX}session.json`;

async function withRecord(rewrite) {
  const site = await deployment();
  for (const id of ["a", "s", "z"])
    await site
      .session(id)
      .history()
      .append([`words of ${id}`]);
  await site.settle();
  const record = JSON.parse((await contentsOf(site.memory)).get(RECORD));
  await site.memory.put(RECORD, toBytes(rewrite(record)), OVERWRITE);
  return site;
}

it.each([
  ["nothing", () => ""],
  ["null", () => "null"],
  ["only a format", () => '{"format":2}'],
  ["an unknown status", (record) => JSON.stringify({ ...record, status: "activ" })],
  ["an expiry of null", (record) => JSON.stringify({ ...record, expiresAt: null })],
  ["a time that is no date", (record) => JSON.stringify({ ...record, updatedAt: 1e300 })],
  ["no catalog", (record) => JSON.stringify({ ...record, catalog: undefined })],
])("a record that holds %s is named by the list and the sweep, which changes nothing", async (_, rewrite) => {
  const { user, memory, clock, sweepAll } = await withRecord(rewrite);
  const before = await contentsOf(memory);
  clock.advance(30 * 24 * 3600_000);
  expect((await sweepAll()).problems).toEqual([{ prefix: PREFIX, message: expect.stringContaining("session.json") }]);
  expect(await contentsOf(memory)).toEqual(before);
  const { sessions, unreadable } = await user().sessions();
  expect([idsOf(sessions).sort(), unreadable]).toMatchObject([["a", "z"], [{ session: "s", code: "damaged" }]]);
});

it("a session of a later format is left alone, and an erasure says so after doing the rest", async () => {
  const { user, store, memory } = await withRecord((record) => JSON.stringify({ ...record, format: 3 }));
  expect((await user().sessions()).unreadable).toMatchObject([{ session: "s", code: "unsupported_format" }]);
  await expectError(store().tenant("t").eraseUser("u"), "unsupported_format", "Not every session");
  expect(await keysHolding(memory, "words")).toEqual([`${PREFIX}history/main/head.jsonl`]);
});

it("a torn log stops no search, and neither it nor a torn upload stops a delete", async () => {
  const { user, session, memory } = await withRecord(JSON.stringify);
  for (const key of ["history/main/head.jsonl", "uploads/abc.json"])
    await memory.put(PREFIX + key, toBytes("{torn"), OVERWRITE);
  const { matches, unreadable } = await user().search({ text: "words" });
  expect([matches.length, unreadable]).toMatchObject([2, [{ session: "s", code: "damaged" }]]);
  await session().delete();
  expect(await keysHolding(memory, "torn")).toEqual([]);
});
