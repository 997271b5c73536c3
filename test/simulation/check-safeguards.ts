import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { SUITES } from "./suites.ts";

const { values } = parseArgs({
  options: {
    suite: { type: "string" },
    only: { type: "string", default: "" },
    seeds: { type: "string", default: "20000" },
    record: { type: "boolean" },
  },
});

const beside = (file: string) => new URL(file, import.meta.url);

/** The first of these seeds that fails, with safeguard number `removed` taken out. */
function firstFailure(suite: string, from: number, seeds: number | string, removed?: number) {
  const preload = removed === undefined ? [] : ["--no-warnings", "--import", beside("remove-safeguard.ts").href];
  const command = [
    ...preload,
    fileURLToPath(beside("run.ts")),
    "--bail",
    `--suite=${suite}`,
    `--from=${from}`,
    `--seeds=${seeds}`,
  ];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, {
    env: { ...process.env, SUITE: suite, SAFEGUARD: String(removed) },
    encoding: "utf8",
  });
  const [, seed, reason] = /^Seed (\d+) fails: (.*)/m.exec(stdout) ?? [];
  // An edit that no longer fits, or that breaks the code outright, proves nothing.
  if (status !== 0 && (!seed || /ReferenceError|TypeError|SyntaxError/.test(reason))) throw new Error(stdout + stderr);
  return seed ? { seed: Number(seed), reason } : undefined;
}

for (const suite of values.suite ? [values.suite] : SUITES) {
  const { SAFEGUARDS } = await import(`./${suite}/safeguards.ts`);
  const seedFile = beside(`${suite}/catching-seeds.json`);
  const recorded: Record<string, number> = JSON.parse(readFileSync(seedFile, "utf8"));
  for (const [index, { name }] of SAFEGUARDS.entries()) {
    if (!new RegExp(values.only).test(name)) continue;
    // A change to the product shifts every run, so a recorded seed is only the first one to try.
    const caught = firstFailure(suite, recorded[name] ?? 1, 1, index) ?? firstFailure(suite, 1, values.seeds, index);
    const counts = caught && !firstFailure(suite, caught.seed, 1);
    if (counts) recorded[name] = caught.seed;
    else process.exitCode = 1;
    const verdict = counts ? "caught" : caught ? "FAILS EVEN WITH IT" : "NOT CAUGHT";
    console.log(`${verdict}: ${name}${caught ? `\n  seed ${caught.seed}: ${caught.reason.slice(0, 140)}` : ""}`);
    if (values.record) writeFileSync(seedFile, `${JSON.stringify(recorded, null, 2)}\n`);
  }
}
