import type { Findings } from "../examine.ts";
import { complain, EXIT } from "../failure.ts";
import { print, sizeText } from "../output.ts";
import { findUpkeep } from "../upkeep.ts";

function describe(bucket: string, findings: Findings): string[] {
  if (!findings.safe) return [`${bucket} is NOT safe to use: ${findings.reason}.`];
  const list = (figures: object, text: (figure: number) => string): string =>
    Object.entries(figures)
      .map(([call, figure]) => `${call} ${text(figure)}`)
      .join(", ");
  return [
    `${bucket} is safe to use: it honours conditional writes, and each write showed at once.`,
    `  1 KiB, median: ${list(findings.ms, (ms) => `${ms.toFixed(1)} ms`)}`,
    `  4 MB:          ${list(findings.bytesPerSecond, (rate) => `${sizeText(rate)}/s`)}`,
  ];
}

export async function run(options: { data: string; json?: boolean }): Promise<void> {
  for (const upkeep of await findUpkeep(options.data)) {
    const bucket = await upkeep.name();
    const findings = await upkeep.examine().catch((error: unknown) => complain(error, bucket));
    if (!findings) continue;
    if (!findings.safe) process.exitCode = EXIT.failed;
    await (options.json ? print([{ bucket, ...findings }], options) : print(describe(bucket, findings), options));
  }
}
