import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { SAFEGUARDS } from "./safeguards.ts";

const { values } = parseArgs({
  options: {
    only: { type: "string", default: "" },
    seeds: { type: "string", default: "20000" },
    record: { type: "boolean" },
  },
});

const beside = (file: string) => new URL(file, import.meta.url);
const SEEDS = beside("catching-seeds.json");
const recorded: Record<string, number> = JSON.parse(readFileSync(SEEDS, "utf8"));

/** The first of these seeds that fails, with safeguard number `removed` taken out. */
function firstFailure(from: number, seeds: number | string, removed?: number) {
  const preload = removed === undefined ? [] : ["--no-warnings", "--import", beside("remove-safeguard.ts").href];
  const command = [...preload, fileURLToPath(beside("run.ts")), "--bail", `--from=${from}`, `--seeds=${seeds}`];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, {
    env: { ...process.env, SAFEGUARD: String(removed) },
    encoding: "utf8",
  });
  const [, seed, reason] = /^Seed (\d+) fails: (.*)/m.exec(stdout) ?? [];
  // An edit that no longer fits, or that breaks the code outright, proves nothing.
  if (status !== 0 && (!seed || /ReferenceError|TypeError|SyntaxError/.test(reason))) throw new Error(stdout + stderr);
  return seed ? { seed: Number(seed), reason } : undefined;
}

for (const [index, { name }] of SAFEGUARDS.entries()) {
  if (!new RegExp(values.only).test(name)) continue;
  // A change to the product shifts every run, so a recorded seed is only the first one to try.
  const caught = firstFailure(recorded[name] ?? 1, 1, index) ?? firstFailure(1, values.seeds, index);
  const counts = caught && !firstFailure(caught.seed, 1);
  if (counts) recorded[name] = caught.seed;
  else process.exitCode = 1;
  const verdict = counts ? "caught" : caught ? "FAILS EVEN WITH IT" : "NOT CAUGHT";
  console.log(`${verdict}: ${name}${caught ? `\n  seed ${caught.seed}: ${caught.reason.slice(0, 140)}` : ""}`);
  if (values.record) writeFileSync(SEEDS, `${JSON.stringify(recorded, null, 2)}\n`);
}
