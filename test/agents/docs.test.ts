import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, it, onTestFinished } from "vitest";
import { createApp } from "../../functions/app.ts";
import { memoryBucket } from "../../src/bucket/memory.ts";
import { listen } from "../support/serve.ts";
import { SECRET } from "../support/worker.ts";
import { localStore } from "./stores.ts";

const alias = {
  "haversack/auth": "./src/auth/index.ts",
  "haversack/agents": "./src/agents/index.ts",
  "haversack/client": "./src/client/index.ts",
  "haversack/openai-agents": "./src/agents/openai-agents/index.ts",
  "@openai/agents": "./test/agents/scripted-openai.ts",
};

async function examplesOf(page) {
  const markdown = await readFile(`docs/${page}.md`, "utf8");
  return [...markdown.matchAll(/^```ts\n(.*?)^```/gms)].map((match) => match[1]);
}

/** Runs the code as a program against a service of its own. */
async function runExample(contents) {
  const bucket = memoryBucket();
  const { url, stop } = await listen(createApp({ bucket, secret: SECRET, log: () => {} }).fetch);
  onTestFinished(stop);
  const stdin = { contents, loader: "ts", resolveDir: "." } as const;
  const built = await build({
    stdin,
    alias,
    bundle: true,
    write: false,
    format: "esm",
    platform: "node",
    packages: "external",
  });
  const env = { HAVERSACK_URL: url, HAVERSACK_SECRET: SECRET };
  const program = promisify(execFile)(process.execPath, ["--input-type=module"], { env });
  program.child.stdin.end(built.outputFiles[0].text);
  return { printed: (await program).stdout.trim(), user: localStore(bucket).user({ tenant: "acme", user: "u1" }) };
}

it.each([
  ["agents", "Wrote plan.md (14 bytes).", "trip", "plan.md"],
  ["mcp", "Wrote q1.md (3 bytes).", "report", "q1.md"],
  ["openai-agents", "It is in plan.md.", "oslo", "plan.md"],
])("the example in docs/%s.md runs", async (page, output, session, file) => {
  const { printed, user } = await runExample((await examplesOf(page))[0]);
  expect(printed).toBe(output);
  expect(await user.session(session).files.stat(file)).not.toBeNull();
});

it("the approval example in docs/openai-agents.md resumes the run", async () => {
  const [first, approval] = await examplesOf("openai-agents");
  const gated = first.replace("{ store }", "{ store, approval: { write: true } }").replace("run }", "run, RunState }");
  const { printed, user } = await runExample(gated + approval);
  expect(printed).toBe("undefined");
  expect(await user.session("oslo").files.stat("plan.md")).not.toBeNull();
});
