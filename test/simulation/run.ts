import { parseArgs } from "node:util";
import { messageOf } from "../../src/contract/errors.ts";
import { USER } from "./rig/timeline.ts";
import { SUITES } from "./suites.ts";

const { values } = parseArgs({
  options: {
    suite: { type: "string" },
    from: { type: "string", default: "1" },
    seeds: { type: "string", default: "1000" },
    trace: { type: "string" },
    bail: { type: "boolean" },
  },
});

const first = Number(values.trace ?? values.from);
const last = first + (values.trace ? 1 : Number(values.seeds)) - 1;
const print = (line: string) => console.log(line.replaceAll(USER, ""));
for (const suite of values.suite ? [values.suite] : SUITES) {
  const { simulate } = await import(`./${suite}/simulate.ts`);
  const totals: Record<string, number> = {};
  let failures = 0;

  for (let seed = first; seed <= last && !(failures && values.bail); seed++) {
    try {
      const counts = await simulate(seed, values.trace ? print : undefined);
      for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count;
    } catch (error) {
      failures++;
      print(`Seed ${seed} fails: ${messageOf(error)}`);
    }
  }

  if (!values.trace && !values.bail) {
    for (const what of Object.keys(totals).sort()) print(`${String(totals[what]).padStart(10)}  ${what}`);
    print(`${suite}, seeds ${first} to ${last}: ${failures} failed.`);
  }
  if (failures) process.exitCode = 1;
}
