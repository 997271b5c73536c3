// A program for a heap of 128 MB, with --expose-gc, a framework's name and a folder. It runs six turns at once, each with a new screenshot on a thread
// that has 20, and prints what a page loads and the most memory that was in use.
import { HttpAgent } from "@ag-ui/client";
import { ToolLoopAgent } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { createThreads } from "../../src/agents/ag-ui/index.ts";
import { agentSettings, createChat } from "../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../src/agents/index.ts";
import { diskBucket } from "../../src/bucket/disk/disk.ts";
import { localStore } from "../agents/stores.ts";
import { dataUrl, picture } from "./pictures.ts";

const SESSIONS = ["a", "b", "c", "d", "e", "f"];
const owner = { tenant: "acme", user: "ann" };

let peak = 0;

/** Long strings and buffers lie outside the heap, and an isolate counts them too. */
function measure() {
  // Buffers are freed a collection later than the objects that held them.
  for (let pass = 0; pass < 2; pass++) globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  peak = Math.max(peak, heapUsed + external);
}

const allAsked = Promise.withResolvers<void>();
const pictures: number[] = [];

/** A request's body is held until it is answered, which is when all six are here. */
async function ask(json: string) {
  const body = new TextEncoder().encode(json);
  pictures.push(json.split("iVBORw0KGgoAAAAN").length - 1);
  if (pictures.length === SESSIONS.length) setImmediate(() => allAsked.resolve(measure()));
  return body;
}

const answerTo = (body: Uint8Array) => allAsked.promise.then(() => `Got ${body.length}.`);

const model = new MockLanguageModelV4({
  async doStream({ prompt }) {
    const delta = await answerTo(await ask(JSON.stringify(prompt)));
    const text = [{ type: "text-start" }, { type: "text-delta", delta }, { type: "text-end" }];
    const finish = { type: "finish", usage: { inputTokens: {}, outputTokens: {} }, finishReason: { unified: "stop" } };
    return { stream: ReadableStream.from([...text.map((part) => ({ ...part, id: "1" })), finish]) };
  },
});

async function remoteAgent(_url, { body }) {
  const ids = { threadId: "t", runId: "r" };
  const text = { type: "TEXT_MESSAGE_CHUNK", messageId: "reply", delta: await answerTo(await ask(body)) };
  const events = [{ type: "RUN_STARTED", ...ids }, text, { type: "RUN_FINISHED", ...ids }];
  const frames = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  return new Response(frames, { headers: { "Content-Type": "text/event-stream" } });
}

const harness = createHarness({ store: localStore(diskBucket(process.argv[3])) });

const { chat, asking, reply, bodyOf } = {
  "AI SDK": () => ({
    chat: createChat({ harness, agent: new ToolLoopAgent({ model, ...agentSettings(harness) }) }),
    asking: (url) => ({ parts: [{ type: "file", mediaType: "image/png", url }] }),
    reply: { parts: [{ type: "text", text: "I see." }] },
    bodyOf: (id) => ({ id }),
  }),
  "AG-UI": () => ({
    chat: createThreads({ harness, agent: () => new HttpAgent({ url: "http://127.0.0.1", fetch: remoteAgent }) }),
    asking: (value) => ({ content: [{ type: "image", source: { type: "url", value, mimeType: "image/png" } }] }),
    reply: { content: "I see." },
    bodyOf: (threadId) => ({ threadId, runId: "r", state: {}, tools: [], context: [], forwardedProps: {} }),
  }),
}[process.argv[2]]();

function requestFor(id) {
  const messages = [{ id: "new", role: "user", ...asking(dataUrl(picture(1e6))) }];
  const body = new Blob([JSON.stringify({ ...bodyOf(id), messages })]);
  return new Request("http://127.0.0.1", { method: "POST", body, headers: { "Content-Type": "application/json" } });
}

const turn = async (id) => (await (await chat.respond(requestFor(id), owner)).text()).includes("Got ");

for (const id of SESSIONS) {
  const session = harness.open({ ...owner, session: id }).session();
  for (let at = 0; at < 20; at++) {
    const { reference } = await session.attachments.add(picture(1e6), { name: `shot-${at}.png` });
    await session.history().append([
      { id: `u${at}`, role: "user", ...asking(reference) },
      { id: `a${at}`, role: "assistant", ...reply },
    ]);
  }
}
const pageBytes = JSON.stringify(await chat.load({ ...owner, session: "a" })).length;
const sampling = setInterval(measure, 50);
const answered = await Promise.all(SESSIONS.map(turn));
clearInterval(sampling);
await chat.drain();
console.log(JSON.stringify({ pageBytes, peakBytes: peak, pictures, answered }));
