import { expect, it } from "vitest";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { expectError, keysHolding } from "../support/sessions.ts";

it("a delete's later step leaves the id's next session alone, though its record is damaged", async () => {
  const { session, memory } = await deployment();
  await session().files.write("a", "old");
  for (let index = 0; index < 400; index++) await session().history(`log${index}`).append([index]);
  const { cursor } = await session().delete({ stepwise: true });
  expect(cursor).toBeDefined();
  await session().delete();
  await session().files.write("a", "new words");
  await memory.put(`${PREFIX}session.json`, toBytes("{torn"), OVERWRITE);
  await expectError(session().delete({ stepwise: true, cursor }), "damaged");
  expect(await keysHolding(memory, "new words")).toEqual([`${PREFIX}files/a`]);
  await session().delete();
  expect(await keysHolding(memory, "new words")).toEqual([]);
});
