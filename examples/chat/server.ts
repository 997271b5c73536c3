import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { serve } from "@hono/node-server";
import { ToolLoopAgent } from "ai";
import { build } from "esbuild";
import { Hono } from "hono";
// In your own project these are haversack/ai-sdk and haversack/agents.
import { agentSettings, createChat } from "../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../src/agents/index.ts";
import { scriptedModel } from "./scripted-model.ts";
import { openStorage } from "./storage.ts";

const { port, folder } = parseArgs({
  options: { port: { type: "string", default: "3000" }, folder: { type: "string", default: ".haversack/chat" } },
}).values;
const url = `http://127.0.0.1:${port}`;
const { AI_GATEWAY_API_KEY: key, CHAT_MODEL = "openai/gpt-5-mini" } = process.env;
const modelName = key ? CHAT_MODEL : "a scripted model (set AI_GATEWAY_API_KEY for a real one)";

const { store, links } = openStorage(url, folder);
const harness = createHarness({ store });
const agent = new ToolLoopAgent({
  model: key ? CHAT_MODEL : scriptedModel,
  instructions: "When asked for a document, write it to a file and make a download link. The page shows the link.",
  ...agentSettings(harness),
});
const chat = createChat({ harness, agent });

// A real host takes this from its sign-in.
const owner = { tenant: "example", user: "guest" };

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));
const script = await build({ entryPoints: [here("page.ts")], bundle: true, format: "esm", minify: true, write: false });

const app = new Hono()
  .post("/api/chat", (c) => chat.respond(c.req.raw, owner))
  .get("/api/chat/:session", async (c) => c.json(await chat.load({ ...owner, ...c.req.param() })))
  .get("/api/chat/:session/stream", (c) => chat.resume({ ...owner, ...c.req.param() }))
  .delete("/api/chat/:session/stream", async (c) => c.json(await chat.stop({ ...owner, ...c.req.param() })))
  .get("/api/chat/:session/branches/:message", async (c) => {
    const { session, message } = c.req.param();
    return c.json(await chat.branches({ ...owner, session }, message));
  })
  .put("/api/chat/:session/branches/:message", async (c) => {
    const { session, message } = c.req.param();
    return c.json((await chat.switchBranch({ ...owner, session }, message)).messages);
  })
  // A link is signed when it is followed, so that an old message's download still works.
  .get("/api/chat/:session/download", async (c) => {
    const files = await harness.open({ ...owner, ...c.req.param() }).files();
    return c.redirect((await files.link(c.req.query("path") ?? "", { download: true })).url);
  })
  .get("/api/model", (c) => c.text(modelName))
  .get("/page.js", (c) => c.body(script.outputFiles[0]?.text ?? "", 200, { "Content-Type": "text/javascript" }))
  .get("/", async (c) => c.html(await readFile(here("index.html"), "utf8")))
  .route("/", links);

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(port) }, () => console.log(`${url} with ${modelName}`));

// A replica that just exited would hold its threads until their leases ran out.
process.once("SIGTERM", () => void chat.drain({ stopAfterMs: 10_000 }).then(() => process.exit()));
