import { chatHosts } from "../contenders/chat-hosts.ts";
import { figure, markdown } from "../markdown.ts";
import type { Options, Outcome } from "../report.ts";
import type { Rig } from "../rig/rig.ts";
import { median } from "../runner.ts";
import { converse, type Figures, warmUp } from "../scenarios/chat.ts";
import type { Scores } from "../targets.ts";

/** What a user waits for in a chat turn on a link like R2's, and what the turn costs. */
export async function study(rig: Rig, { only = /^/, runs }: Options): Promise<Outcome> {
  const hosts = chatHosts(rig).filter(({ name }) => only.test(name));
  const scores: Scores = {};
  for (const host of hosts) {
    await warmUp(host);
    const samples: Figures[] = [];
    while (samples.length < runs) samples.push(await converse(host, rig.proxy));
    for (const label of Object.keys(samples[0] ?? {})) {
      const values = samples.map((sample) => sample[label] ?? Number.NaN);
      // Catching up is promised within a time, so its slowest run counts.
      const value = label.endsWith("caught up") ? Math.max(...values) : median(values);
      scores[label] = { ...scores[label], [host.name]: { value } };
      console.error(`${label}: ${host.name}: ${values.map((each) => figure(each)).join(", ")}`);
    }
  }
  const names = hosts.map(({ name }) => name);
  const cell = (value?: number): string => (value === undefined ? "" : figure(value));
  const rows = Object.entries(scores).map(([label, row]) => [label, ...names.map((name) => cell(row[name]?.value))]);
  return { scores, text: markdown(["ms, or a count", ...names], rows) };
}
