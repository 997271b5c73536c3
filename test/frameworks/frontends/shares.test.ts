import { expect, it } from "vitest";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { openShare } from "../../../src/client/index.ts";
import { service } from "../../support/service.ts";
import { createWorld, FRAMEWORKS, said, THREAD } from "./world.ts";

it.for(FRAMEWORKS)("a share of a %s thread shows no later turn, regeneration or edit", async (framework, context) => {
  const bucket = memoryBucket();
  const world = await createWorld(context, framework, { bucket });
  const { client, fetch } = service({ store: bucket });
  const tab = await world.a.load();
  await tab.send("one");
  const { url } = await client().session(THREAD.session).share();
  const shown = async () => said((await openShare(url, { fetch }).read()).entries);
  const first = ["one", "Answer 1 to one."];

  async function switchBack(index: number) {
    const [oldest] = await world.b.controls.branches(THREAD, (await world.stored())[index].id);
    await world.b.controls.switchBranch(THREAD, oldest);
  }

  await tab.regenerate();
  expect(await shown()).toEqual(["one"]);
  await switchBack(1);
  await (await world.a.load()).send("two");
  expect(await shown()).toEqual(first);
  await (await world.a.load()).edit(0, "uno");
  expect(await shown()).toEqual([]);
  await switchBack(0);
  expect(await shown()).toEqual(first);
});
