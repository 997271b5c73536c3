import { cpus, totalmem } from "node:os";
import { resolve } from "node:path";
import { useEntriesIn } from "./inputs.ts";
import { type Grid, gridOf, timeCell, trafficCell } from "./markdown.ts";
import { UNSHAPED } from "./rig/profiles.ts";
import { type Rig, startRig } from "./rig/rig.ts";
import { canRun, measure } from "./runner.ts";
import { TABLES, type Table, WARM_UP } from "./tables.ts";
import { type Scores, targetsIn } from "./targets.ts";

export interface Options {
  rows?: RegExp;
  only?: RegExp;
  data?: string;
  runs: number;
}

/** A part's Markdown, and the figures that targets are read from. */
export interface Outcome {
  text: string;
  scores: Scores;
}

/** The parts that are no table of scenarios. One that has no target returns only its Markdown. */
const STUDIES: Record<string, () => Promise<{ study(rig: Rig, options: Options): Promise<string | Outcome> }>> = {
  "chat-turn": () => import("./studies/chat-turn.ts"),
  "agent-task": () => import("./studies/agent-task.ts"),
  "long-thread": () => import("./studies/long-thread.ts"),
  screenshots: () => import("./studies/screenshots.ts"),
  "worker-cpu": () => import("./studies/worker-cpu.ts"),
  bundles: () => import("./studies/bundles.ts"),
  cost: () => import("./studies/cost.ts"),
  "deep-agent": () => import("./studies/deep-agent.ts"),
  sandbox: () => import("./studies/sandbox.ts"),
  large: () => import("./studies/large.ts"),
  sweep: () => import("./studies/sweep.ts"),
  soak: () => import("./studies/soak.ts"),
};

async function runTable(rig: Rig, table: Table, options: Options): Promise<Outcome> {
  const { rows = /^/, only = /^/, runs } = options;
  const contenders = (await table.contenders(rig)).filter(({ name }) => only.test(name));
  for (const contender of contenders) {
    if (canRun(WARM_UP, contender))
      await measure(WARM_UP, contender, { proxy: rig.proxy, profile: table.profile, runs });
  }
  const grid: Grid = {};
  for (const [label, scenario] of Object.entries(table.rows).filter(([label]) => rows.test(label))) {
    for (const contender of contenders) {
      if (!canRun(scenario, contender)) continue;
      const result = await measure(scenario, contender, { proxy: rig.proxy, profile: table.profile, runs });
      grid[label] = { ...grid[label], [contender.name]: result };
      console.error(`${label}: ${contender.name}: ${timeCell(result)}; ${trafficCell(result)}`);
    }
  }
  const names = contenders.map(({ name }) => name);
  const views = [
    gridOf(grid, names, "ms (round trips)", timeCell),
    gridOf(grid, names, "Requests, bytes", trafficCell),
  ];
  return { scores: grid, text: views.join("\n\n") };
}

async function runPart(rig: Rig, part: string, options: Options): Promise<string | Outcome | undefined> {
  const table = (TABLES as Record<string, Table>)[part];
  return table ? runTable(rig, table, options) : (await STUDIES[part]?.())?.study(rig, options);
}

/** Runs the parts in order, and prints each as it ends. A wrong result fails its part, and the run's exit code. */
export async function report(parts: readonly string[], options: Options): Promise<void> {
  // npm runs a script in the package's folder.
  if (options.data) useEntriesIn(resolve(process.env.INIT_CWD ?? "", options.data));
  const memory = Math.round(totalmem() / 2 ** 30);
  console.log(`${cpus().length} × ${cpus()[0]?.model}, ${memory} GiB, ${process.platform}, Node ${process.version}`);
  const rig = await startRig();
  const scoresByPart: Record<string, Scores> = {};
  try {
    for (const part of parts) {
      const made = await runPart(rig, part, options).catch(async (error: unknown) => {
        console.error(error);
        process.exitCode = 1;
        await rig.proxy.shape(UNSHAPED);
        return "**Failed.**";
      });
      const { scores = {}, text } = typeof made === "object" ? made : { text: made };
      scoresByPart[part] = scores;
      console.log(`\n### ${part}\n\n${text}`);
    }
    const targets = targetsIn(scoresByPart);
    if (targets) console.log(`\n### targets\n\n${targets}`);
  } finally {
    await rig.stop();
  }
}
