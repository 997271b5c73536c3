import { createWorkspaceTools, WORKSPACE_TOOLS, Workspace } from "@mastra/core/workspace";
import { S3Filesystem } from "@mastra/s3";
import { createHarness } from "../../src/agents/index.ts";
import type { Contender } from "../contenders/contender.ts";
import { haversack, idsOf, inProcess } from "../contenders/haversack.ts";
import { peers } from "../contenders/peers.ts";
import { NEEDLE } from "../inputs.ts";
import { type Grid, gridOf, timeCell, trafficCell } from "../markdown.ts";
import type { Options, Outcome } from "../report.ts";
import { LIKE_R2, NEAR } from "../rig/profiles.ts";
import type { Rig } from "../rig/rig.ts";
import { type Able, measure, type Scenario } from "../runner.ts";
import { checkTask, type FileTools, STEPS, toolsOfRun, workspaceOfTask } from "../scenarios/agent-task.ts";

/** A contender with the tools that its model gets, on an instance that knows nothing of the session. */
type Agent = Contender & { tools(id: string): FileTools | Promise<FileTools> };

function ours(rig: Rig, likeR2: boolean): Agent {
  const site = inProcess(rig, likeR2);
  const tools: Agent["tools"] = (id) =>
    toolsOfRun(createHarness({ store: site.store(0) }), { ...idsOf(id), label: "turn" });
  return { ...haversack("Haversack", site), tools };
}

function mastra(rig: Rig): Agent {
  async function tools(id: string): Promise<FileTools> {
    const filesystem = new S3Filesystem({ ...rig.through(0), prefix: `mastra/${id}` });
    const offered = await createWorkspaceTools(new Workspace({ filesystem }));
    // Its first call checks the bucket, which is no part of the task.
    await filesystem.exists("none");
    const call = (name: keyof typeof WORKSPACE_TOOLS.FILESYSTEM, input: object): Promise<string> =>
      offered[WORKSPACE_TOOLS.FILESYSTEM[name]].execute(input, {});
    return {
      list: (path) => call("LIST_FILES", { path }),
      search: (pattern) => call("GREP", { pattern, caseSensitive: false }),
      read: (path) => call("READ_FILE", { path }),
      replace: (path, old_string, new_string) => call("EDIT_FILE", { path, old_string, new_string }),
      write: (path, content) => call("WRITE_FILE", { path, content }),
    };
  }
  return { ...(peers(rig).find(({ name }) => name === "Mastra") as Contender), tools };
}

const task = (agent: Agent, searchedBefore: boolean): Scenario => ({
  needs: [],
  async run({ seed }, runs, { settle }) {
    for (const time of runs) {
      const id = await seed({ files: workspaceOfTask() });
      if (searchedBefore) await (await agent.tools(id)).search(NEEDLE).then(settle);
      const tools = await agent.tools(id);
      await time(async () => {
        for (const step of Object.values(STEPS)) await step(tools);
      });
      await checkTask(tools);
    }
  },
});

const ROWS = [
  ["Near, never searched", NEAR, false],
  ["Near, searched before", NEAR, true],
  ["Like R2, never searched", LIKE_R2, false],
  ["Like R2, searched before", LIKE_R2, true],
] as const;

/** An agent's five steps in a workspace of 200 files, through each side's own tools. Haversack tracks its changes. */
export async function study(rig: Rig, { rows = /^/, only = /^/, runs }: Options): Promise<Outcome> {
  const grid: Grid = {};
  for (const [label, profile, searchedBefore] of ROWS.filter(([label]) => rows.test(label))) {
    for (const agent of [ours(rig, profile === LIKE_R2), mastra(rig)].filter(({ name }) => only.test(name))) {
      const result = await measure(task(agent, searchedBefore), agent as Agent & Able, {
        proxy: rig.proxy,
        profile,
        runs,
      });
      grid[label] = { ...grid[label], [agent.name]: result };
      console.error(`${label}: ${agent.name}: ${timeCell(result)}; ${trafficCell(result)}`);
    }
  }
  const names = ["Haversack", "Mastra"];
  const views = [
    gridOf(grid, names, "ms (round trips)", timeCell),
    gridOf(grid, names, "Requests, bytes", trafficCell),
  ];
  return { scores: grid, text: views.join("\n\n") };
}
