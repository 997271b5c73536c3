import { onHaversack } from "../contenders/chat-hosts.ts";
import { text } from "../inputs.ts";
import { figure, markdown } from "../markdown.ts";
import type { Options, Outcome } from "../report.ts";
import type { Rig } from "../rig/rig.ts";
import { median } from "../runner.ts";
import { coldTurn, type Figures, warmUp } from "../scenarios/chat.ts";
import type { Scores } from "../targets.ts";

const compact = { threshold: 60, summarize: (): string => text(2_000) };

/** What a cold turn costs on a short and a long thread, both compacted, on a link like R2's. */
export async function study(rig: Rig, { runs }: Options): Promise<Outcome> {
  const host = onHaversack(rig, { compact });
  await warmUp(host);
  const scores: Scores = {};
  const lengths = [100, 10_000];
  for (const length of lengths) {
    const samples: Figures[] = [];
    while (samples.length < runs) samples.push(await coldTurn(host, rig.proxy, length));
    for (const label of Object.keys(samples[0] ?? {}))
      scores[label] = {
        ...scores[label],
        [length]: { value: median(samples.map((each) => each[label] ?? Number.NaN)) },
      };
  }
  const rows = Object.entries(scores).map(([label, row]) => [
    label,
    ...lengths.map((length) => figure(row[length]?.value ?? Number.NaN)),
  ]);
  return { scores, text: markdown(["ms, or a count", ...lengths.map((length) => `${length} messages`)], rows) };
}
