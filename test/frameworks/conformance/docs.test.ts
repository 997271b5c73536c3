import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { createApp } from "../../../functions/app.ts";
import manifest from "../../../package.json" with { type: "json" };
import { memoryBucket } from "../../../src/bucket/memory.ts";
import { listen } from "../../support/serve.ts";
import { SECRET } from "../../support/worker.ts";

const SCRIPTED = { "./model.ts": "./scripted-model.ts", "@anthropic-ai/claude-agent-sdk": "./scripted-claude.ts" };

/** One of the package's exports is taken from its source. */
function sourceOf(name: string) {
  const built = name.startsWith("haversack/") && manifest.exports[name.replace("haversack", ".")];
  return built ? built.replace("./dist", "../../..").replace(/js$/, "ts") : (SCRIPTED[name] ?? name);
}

it.each([
  ["langgraph", "3 days in Oslo\n"],
  ["deepagents", "Day 1: fjord\n"],
  ["claude-agent-sdk", "Go to Oslo.\nPlan a trip\n"],
])("the example in docs/%s.md runs", async (page, output) => {
  const { url, stop } = await listen(createApp({ bucket: memoryBucket(), secret: SECRET, log: () => {} }).fetch);
  onTestFinished(stop);
  const [, example] = /^```ts\n(.*?)^```/ms.exec(await readFile(`docs/${page}.md`, "utf8"));
  const env = { HAVERSACK_URL: url, HAVERSACK_SECRET: SECRET, LANGSMITH_TRACING: "false" };
  const options = { cwd: import.meta.dirname, env };
  const program = promisify(execFile)(process.execPath, ["--input-type=module-typescript"], options);
  program.child.stdin.end(example.replace(/from "(.*?)"/g, (_, name) => `from "${sourceOf(name)}"`));
  expect((await program).stdout).toBe(output);
});
