import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { parseArgs, promisify } from "node:util";
import pLimit from "p-limit";
import { SUITES } from "./suites.ts";

const { values } = parseArgs({
  options: {
    suite: { type: "string" },
    only: { type: "string", default: "" },
    seeds: { type: "string", default: "20000" },
    jobs: { type: "string", default: String(availableParallelism()) },
    record: { type: "boolean" },
  },
});

const beside = (file: string) => new URL(file, import.meta.url);

/** Most of a run is loading the source, which this spares all but the first. */
const NODE_COMPILE_CACHE = fileURLToPath(beside("../../.tools/compile-cache"));

/** The first of these seeds that fails, with safeguard number `removed` taken out. */
async function firstFailure(suite: string, removed: number, from: number, seeds: number | string) {
  const preload = ["--no-warnings", "--import", beside("remove-safeguard.ts").href];
  const run = [fileURLToPath(beside("run.ts")), "--bail", `--suite=${suite}`, `--from=${from}`, `--seeds=${seeds}`];
  const env = { ...process.env, NODE_COMPILE_CACHE, SUITE: suite, SAFEGUARD: String(removed) };
  const { code, stdout, stderr } = await promisify(execFile)(process.execPath, [...preload, ...run], { env }).catch(
    (failure) => failure,
  );
  const [, seed, reason] = /^Seed (\d+) fails: (.*)/m.exec(stdout) ?? [];
  // An edit that no longer fits, or that breaks the code outright, proves nothing.
  if (code !== undefined && (!seed || /ReferenceError|TypeError|SyntaxError/.test(reason)))
    throw new Error(stdout + stderr);
  return seed ? { seed: Number(seed), reason } : undefined;
}

for (const suite of values.suite ? [values.suite] : SUITES) {
  const { SAFEGUARDS } = await import(`./${suite}/safeguards.ts`);
  const { simulate } = await import(`./${suite}/simulate.ts`);
  const seedFile = beside(`${suite}/catching-seeds.json`);
  const recorded: Record<string, number> = JSON.parse(readFileSync(seedFile, "utf8"));
  const oneAtATime = pLimit(1);
  const passesWithIt = (seed: number) =>
    oneAtATime(() => simulate(seed)).then(
      () => true,
      () => false,
    );

  async function check(name: string, index: number) {
    // A change to the product shifts every run, so a recorded seed is only the first one to try.
    const caught =
      (await firstFailure(suite, index, recorded[name] ?? 1, 1)) ?? (await firstFailure(suite, index, 1, values.seeds));
    if (!caught) return `NOT CAUGHT: ${name}`;
    const counts = await passesWithIt(caught.seed);
    if (counts) recorded[name] = caught.seed;
    if (values.record) writeFileSync(seedFile, `${JSON.stringify(recorded, null, 2)}\n`);
    return `${counts ? "caught" : "FAILS EVEN WITH IT"}: ${name}\n  seed ${caught.seed}: ${caught.reason.slice(0, 140)}`;
  }

  await pLimit(Number(values.jobs)).map(SAFEGUARDS, async ({ name }, index) => {
    if (!new RegExp(values.only).test(name)) return;
    const outcome = await check(name, index).catch((error) => `BROKEN EDIT: ${name}\n${error.message}`);
    if (!outcome.startsWith("caught")) process.exitCode = 1;
    console.log(outcome);
  });
}
