// Checks the Python package, with tools from conda-forge. Arguments go to pytest, which starts the service.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const folder = join(import.meta.dirname, "../clients/python");
const tools = join(import.meta.dirname, "../.tools/python");

function run(program: string, args: string[]): boolean {
  const { status, error } = spawnSync(program, args, { cwd: folder, stdio: "inherit" });
  if (error) console.error(`Could not run ${program}: ${error.message}`);
  return status === 0;
}

const wanted = readFileSync(join(folder, "environment.yml"), "utf8");
const installed = join(tools, "environment.yml");
if (!existsSync(installed) || readFileSync(installed, "utf8") !== wanted) {
  const create = "create --yes --quiet --override-channels --channel conda-forge --file environment.yml".split(" ");
  if (!run("micromamba", [...create, "--prefix", tools])) process.exit(1);
  writeFileSync(installed, wanted);
}

const checks = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["pytest", ...process.argv.slice(2)]];
const failed = checks.filter((check) => !run(join(tools, "bin/python"), ["-m", ...check]));
if (failed.length > 0) {
  console.error(`Failed: ${failed.map((check) => check.join(" ")).join(", ")}`);
  process.exit(1);
}
