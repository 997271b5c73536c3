import { expect, it } from "vitest";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { backUp } from "../../src/operations/backup/backup.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { keysHolding } from "../support/sessions.ts";

it.each([1, 2])("a backup keeps a file that moves behind the first page of a session's listing %i", async (listing) => {
  const { session, memory, clock } = await deployment();
  await session().history().append([1]);
  await session().files.write("z.txt", "wanderer");
  for (let index = 0; index < 1100; index++) await memory.put(`${PREFIX}files/m${index}`, toBytes("x"), OVERWRITE);
  let firstPages = 0;
  const bucket = intercept(memory, async (call, send) => {
    const answer = await send();
    const isFirstPage = call.method === "list" && call.keys[0] === PREFIX && answer.next !== undefined;
    if (isFirstPage && ++firstPages === listing) await session("s", memory).files.move("z.txt", "a.txt");
    return answer;
  });
  const backup = memoryBucket({ clock });
  expect(await backUp({ bucket, backup, clock })).toMatchObject({ faults: [] });
  expect(await keysHolding(backup, "wanderer")).toEqual([`${PREFIX}files/a.txt`]);
});
