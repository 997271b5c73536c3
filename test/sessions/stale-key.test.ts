import { expect, test } from "vitest";
import { BucketFault } from "../../src/bucket/bucket.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { deployment } from "../support/deployment.ts";

test("a deleted session is not listed under an old key that its record no longer names", async () => {
  const { session, user, memory, clock, settle } = await deployment();
  await session().update({ title: "Secret" });
  const sidebar = user();
  await sidebar.sessions();
  const noDeletes = intercept(memory, (call, send) =>
    call.method === "delete" ? Promise.reject(new BucketFault("refused", "Down.")) : send(),
  );
  for (let turn = 0; turn < 4; turn++) {
    clock.advance(11_000);
    await session("s", noDeletes).history().append([turn]);
  }
  await settle();
  await session().delete();
  expect((await sidebar.sessions()).sessions).toEqual([]);
});
