import { HaversackError } from "../../contract/errors.ts";
import { emptyCounts, type SweepCounts } from "../../operations/sweep/report.ts";
import { pages } from "../../wire/steps.ts";
import { complain } from "../failure.ts";
import { report } from "../output.ts";
import { showProgress } from "../progress.ts";
import { findUpkeep, type Upkeep } from "../upkeep.ts";

interface Options {
  data: string;
  dryRun?: boolean;
  json?: boolean;
}

const KINDS = Object.keys(emptyCounts()) as (keyof SweepCounts)[];

function describe(counts: SweepCounts): string {
  const words = (kind: string): string => kind.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  const found = KINDS.filter((kind) => counts[kind]).map((kind) => `${words(kind)}: ${counts[kind]}`);
  return found.join(", ") || "nothing to do";
}

/** A whole pass from the start, whatever cursor the timer has left. */
async function sweepAll(upkeep: Upkeep, { dryRun = false, json }: Options): Promise<void> {
  const total = { bucket: await upkeep.name(), dryRun, ...emptyCounts(), calls: 0 };
  for await (const step of pages((cursor = "") => upkeep.sweep({ dryRun, cursor }))) {
    for (const kind of [...KINDS, "calls"] as const) total[kind] += step[kind];
    for (const { prefix, message } of step.problems) complain(new HaversackError("damaged", message), prefix);
    showProgress(`${total.calls} bucket calls`);
  }
  report(total, { json }, () => `${dryRun ? "Dry run on" : "Swept"} ${total.bucket}: ${describe(total)}.`);
}

export async function run(options: Options): Promise<void> {
  for (const upkeep of await findUpkeep(options.data)) await sweepAll(upkeep, options);
}
