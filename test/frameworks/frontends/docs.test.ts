import { spawn } from "node:child_process";
import { once } from "node:events";
import { build } from "esbuild";
import { expect, it, onTestFinished } from "vitest";
import { r2Bucket } from "../../../src/bucket/r2/r2.ts";
import { localStore } from "../../agents/stores.ts";
import { examplesIn, onSource } from "../../support/examples.ts";
import { listen } from "../../support/serve.ts";
import { bindingOf, startWorkerd } from "../../support/workerd.ts";
import { eventually, openTab, said } from "./world.ts";
import { answerTo } from "./yours.ts";

const examplesOf = async (page) => (await examplesIn(`docs/${page}.md`)).map((code) => onSource(code));

/** Runs the code as a program, and gives the first thing that it prints. */
async function start(code, env = {}) {
  const options = { cwd: import.meta.dirname, env: { ...process.env, ...env }, stdio: ["pipe", "pipe", "inherit"] };
  const program = spawn(process.execPath, ["--input-type=module-typescript"], options);
  onTestFinished(() => void program.kill());
  program.stdin.end(code);
  return String(await once(program.stdout, "data")).trim();
}

async function startHost(page) {
  const agent = await listen(async (request) => {
    const frames = answerTo(await request.json()).map((event) => `data: ${JSON.stringify(event)}\n\n`);
    return new Response(frames.join(""), { headers: { "Content-Type": "text/event-stream" } });
  });
  onTestFinished(agent.stop);
  const serve = `import { listen } from "../../support/serve.ts"; console.log((await listen(app.fetch)).url);`;
  return `${await start((await examplesOf(page))[0] + serve, { AGENT_URL: agent.url })}/api`;
}

it.each([
  ["ai-sdk", "AI SDK"],
  ["ag-ui", "AG-UI"],
  ["copilotkit", "CopilotKit"],
])("the host in docs/%s.md answers and reloads", async (page, framework) => {
  const url = await startHost(page);
  const tab = await openTab(framework, url);
  await tab.loaded;
  await tab.send("hello");
  const reloaded = await openTab(framework, url);
  await reloaded.loaded;
  expect(said(reloaded.messages())).toEqual(["hello", "Answer 1 to hello."]);

  const [, client] = await examplesOf(page);
  if (!client) return;
  const reload = `const agent = new ReloadingAgent({ url: "${url}/agent", threadId: "t1", headers: { "X-User": "ann" } });
    await agent.connectAgent();
    console.log(JSON.stringify(agent.messages));`;
  expect(JSON.parse(await start(client + reload))).toEqual(reloaded.messages());
});

async function startWorker(contents) {
  const { outputFiles } = await build({
    stdin: { contents, loader: "ts", resolveDir: import.meta.dirname },
    bundle: true,
    write: false,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["node:*", "cloudflare:*"],
  });
  const worker = await startWorkerd({ script: outputFiles[0].text, env: { BUCKET: { type: "r2", name: "chats" } } });
  onTestFinished(() => worker.dispose());
  return worker;
}

const ask = async (worker, text, signal?) =>
  fetch(await worker.ready, {
    method: "POST",
    headers: { "X-User": "ann", "Content-Type": "application/json", "Accept-Encoding": "identity" },
    body: JSON.stringify({ id: "t1", messages: [{ id: text, role: "user", parts: [{ type: "text", text }] }] }),
    signal,
  });

it("a Worker's drain stops a run that another request holds", async () => {
  const worker = await startWorker(
    onSource(`
    import { env, waitUntil } from "cloudflare:workers";
    import { createStore, r2Bucket } from "haversack";
    import { createHarness } from "haversack/agents";
    import { createChat } from "haversack/ai-sdk";
    const [started, heard] = [[], []];
    function agent({ abortSignal }) {
      started.push(true);
      // A wait that holds the signal ties it to this request.
      scheduler.wait(60_000, { signal: abortSignal }).catch(() => heard.push("aborted"));
      return new ReadableStream();
    }
    const harness = createHarness({ store: createStore({ bucket: r2Bucket(env.BUCKET), waitUntil }) });
    const chat = createChat({ harness, waitUntil, agent });
    export default {
      async fetch(request) {
        if (request.method === "POST") return chat.respond(request, { tenant: "acme", user: "ann" });
        while (!started.length) await scheduler.wait(10);
        await chat.drain({ stopAfterMs: 50 });
        return Response.json(heard);
      },
    };`),
  );
  const asking = ask(worker, "wait");
  expect(await (await fetch(await worker.ready)).json()).toEqual(["aborted"]);
  expect(await (await asking).text()).toContain('"type":"abort"');
});

it("the Worker in docs/runs.md finishes a run on R2 after the browser has left", async () => {
  const worker = await startWorker((await examplesOf("runs"))[0]);

  const browser = new AbortController();
  const response = await ask(worker, "300", browser.signal);
  expect(String(Buffer.from((await response.body.getReader().read()).value))).not.toContain("finish");
  browser.abort();

  const store = localStore(r2Bucket(await bindingOf(worker)));
  const session = store.user({ tenant: "acme", user: "ann" }).session("t1");
  await eventually(async () => expect((await session.history().read()).count).toBe(2));
  expect(said((await session.history().read()).entries)).toEqual(["300", `Answer 1 to 300.${".".repeat(300)}`]);
});

it("the host in docs/long-threads.md pages and summarises", async () => {
  const talk = `
    const headers = { "X-User": "ann", "Content-Type": "application/json" };
    for (let turn = 0; turn < 52; turn++) {
      const body = JSON.stringify({ id: "t1", messages: [{ id: "u" + turn, role: "user", parts: [{ type: "text", text: "hi" }] }] });
      await (await app.request("/api/chat", { method: "POST", headers, body })).text();
      await chat.drain();
    }
    const page = async (query) => (await (await app.request("/api/chat/t1" + query, { headers })).json()).map(({ id }) => id);
    const history = store.user({ tenant: "acme", user: "ann" }).session("t1").history();
    const { summary } = (await history.snapshot({ space: "haversack" })).values;
    console.log(JSON.stringify([(await page(""))[0], (await page("?before=u27"))[0], summary.upTo, summary.value.text]));`;
  const printed = await start((await examplesOf("long-threads"))[0] + talk);
  expect(JSON.parse(printed)).toEqual(["u27", "u2", 52, expect.stringContaining("Answer")]);
});
