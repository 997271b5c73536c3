import { isBehind } from "../../../functions/sweep.ts";
import type { Abilities } from "../../bucket/bucket.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { SweepShard } from "../../layout/due-keys.ts";
import { emptyCounts, type SweepCounts, type SweepReport } from "../../operations/sweep/report.ts";
import { pages } from "../../wire/steps.ts";
import type { Findings } from "../examine.ts";
import { EXIT, reportFailure } from "../failure.ts";
import { print, report, showProgress, sizeText } from "../output.ts";
import { findUpkeep, type Upkeep } from "../upkeep.ts";

interface SweepOptions {
  data: string;
  dryRun?: boolean;
  due?: boolean;
  shard?: SweepShard;
  json?: boolean;
}

const KINDS = Object.keys(emptyCounts()) as (keyof SweepCounts)[];

function describeCounts(counts: SweepCounts): string {
  const words = (kind: string): string => kind.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  const found = KINDS.filter((kind) => counts[kind]).map((kind) => `${words(kind)}: ${counts[kind]}`);
  return found.join(", ") || "nothing to do";
}

/** The steps of one run: a whole pass of the audit, whatever cursor the timer has left, and then what is still due. */
async function* steps(upkeep: Upkeep, { dryRun, due, shard }: SweepOptions): AsyncGenerator<SweepReport> {
  let last: SweepReport | undefined;
  if (!due) for await (last of pages((cursor = "") => upkeep.sweep({ dryRun, cursor, shard }))) yield last;
  while (!last || (!dryRun && isBehind(last))) {
    const before: number = last?.backlog ?? Number.POSITIVE_INFINITY;
    last = await upkeep.sweep({ dryRun, shard, auditCalls: 0 });
    yield last;
    // Writers are adding to the list faster than this takes from it.
    if (last.visits > 0 && last.backlog > before) return;
  }
}

export async function sweep(options: SweepOptions): Promise<void> {
  const { data, dryRun = false, json } = options;
  for (const upkeep of await findUpkeep(data)) {
    const total = { bucket: await upkeep.name(), dryRun, ...emptyCounts(), calls: 0, visits: 0 };
    let left = { backlog: 0, oldestDueSeconds: 0 };
    for await (const step of steps(upkeep, options)) {
      for (const kind of [...KINDS, "calls", "visits"] as const) total[kind] += step[kind];
      for (const { prefix, message } of step.problems) reportFailure(new HaversackError("damaged", message), prefix);
      left = { backlog: step.backlog, oldestDueSeconds: step.oldestDueSeconds };
      showProgress(`${total.calls} bucket calls`);
    }
    const due = dryRun && !options.due ? 0 : left.backlog;
    const waiting = due ? ` Still due: ${due}, the oldest for ${left.oldestDueSeconds} s.` : "";
    const text = `${dryRun ? "Dry run on" : "Swept"} ${total.bucket}: ${describeCounts(total)}.${waiting}`;
    report({ ...total, ...left }, { json }, () => text);
  }
}

const ABILITIES: Record<keyof Abilities, string> = {
  updateNeedsKey: "If-Match refuses a missing key",
  conditionalDelete: "conditional delete",
  copy: "server-side copy",
  copyIfSource: "a condition on a copy's source",
  copyIfTarget: "a condition on a copy's target",
  conditionalCompletion: "conditional completion of uploads",
};

function describeAbilities(abilities: Abilities, found: boolean): string {
  const named = Object.entries(ABILITIES).filter(([name]) => abilities[name as keyof Abilities] === found);
  return named.map(([, words]) => words).join(", ") || "nothing";
}

function describeFindings(bucket: string, findings: Findings): string[] {
  if (!findings.safe) return [`${bucket} is NOT safe to use: ${findings.reason}.`];
  const list = (figures: object, text: (figure: number) => string): string =>
    Object.entries(figures)
      .map(([call, figure]) => `${call} ${text(figure)}`)
      .join(", ");
  return [
    `${bucket} is safe to use${findings.faults.length ? ", but for the faults below" : ""}: it honours conditional writes, and each write showed at once.`,
    `  1 KiB, median: ${list(findings.ms, (ms) => `${ms.toFixed(1)} ms`)}`,
    `  4 MB:          ${list(findings.bytesPerSecond, (rate) => `${sizeText(rate)}/s`)}`,
    `  Has:           ${describeAbilities(findings.abilities, true)}`,
    `  Lacks:         ${describeAbilities(findings.abilities, false)}`,
    ...findings.faults.map((fault) => `  Fault: ${fault}`),
  ];
}

export async function doctor(options: { data: string; json?: boolean }): Promise<void> {
  for (const upkeep of await findUpkeep(options.data)) {
    const bucket = await upkeep.name();
    const findings = await upkeep.examine().catch((error: unknown) => reportFailure(error, bucket));
    if (!findings) continue;
    if (!findings.safe) process.exitCode = EXIT.failed;
    await (options.json
      ? print([{ bucket, ...findings }], options)
      : print(describeFindings(bucket, findings), options));
  }
}
