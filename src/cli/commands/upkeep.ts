import type { Abilities } from "../../bucket/bucket.ts";
import { HaversackError } from "../../contract/errors.ts";
import { emptyCounts, type SweepCounts } from "../../operations/sweep/report.ts";
import { pages } from "../../wire/steps.ts";
import type { Findings } from "../examine.ts";
import { EXIT, reportFailure } from "../failure.ts";
import { print, report, showProgress, sizeText } from "../output.ts";
import { findUpkeep } from "../upkeep.ts";

interface SweepOptions {
  data: string;
  dryRun?: boolean;
  json?: boolean;
}

const KINDS = Object.keys(emptyCounts()) as (keyof SweepCounts)[];

function describeCounts(counts: SweepCounts): string {
  const words = (kind: string): string => kind.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  const found = KINDS.filter((kind) => counts[kind]).map((kind) => `${words(kind)}: ${counts[kind]}`);
  return found.join(", ") || "nothing to do";
}

/** A whole pass over each bucket from the start, whatever cursor the timer has left. */
export async function sweep({ data, dryRun = false, json }: SweepOptions): Promise<void> {
  for (const upkeep of await findUpkeep(data)) {
    const total = { bucket: await upkeep.name(), dryRun, ...emptyCounts(), calls: 0 };
    for await (const step of pages((cursor = "") => upkeep.sweep({ dryRun, cursor }))) {
      for (const kind of [...KINDS, "calls"] as const) total[kind] += step[kind];
      for (const { prefix, message } of step.problems) reportFailure(new HaversackError("damaged", message), prefix);
      showProgress(`${total.calls} bucket calls`);
    }
    report(total, { json }, () => `${dryRun ? "Dry run on" : "Swept"} ${total.bucket}: ${describeCounts(total)}.`);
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
