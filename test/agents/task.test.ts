import { expect, it } from "vitest";
import { checkTask, STEPS, toolsOfRun, workspaceOfTask } from "../../bench/scenarios/agent-task.ts";
import { createHarness } from "../../src/agents/index.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { createStore } from "../../src/store.ts";
import { meter } from "../support/meter.ts";
import { IDS } from "./steps.ts";

it("the benchmark's tracked task takes few round trips on a cold instance", async () => {
  const { bucket, waitUntil, measure, settle } = meter(memoryBucket());
  const { files } = createStore({ bucket, waitUntil }).user(IDS).session(IDS.session);
  await files.writeMany(Object.entries(workspaceOfTask()).map(([path, content]) => ({ path, content })));
  await files.search({ pattern: "fills the pack" });
  await settle();
  const tools = toolsOfRun(createHarness({ store: createStore({ bucket, waitUntil }) }), { ...IDS, label: "turn" });
  const costs = {};
  for (const [name, step] of Object.entries(STEPS)) {
    const { roundTrips, byKind } = await measure(() => step(tools));
    costs[name] = [roundTrips, byKind.put];
  }
  // Round trips, then PUTs: for each changed file, its own and two for tracking.
  expect(costs).toEqual({ listing: [1, 0], search: [2, 0], reads: [2, 0], edits: [5, 9], writes: [4, 6] });
  await checkTask(tools);
});
