import assert from "node:assert/strict";
import { type LanguageModel, ToolLoopAgent } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { agentSettings, createChat } from "../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../src/agents/index.ts";
import { counted, type Tally } from "../../src/bucket/wrappers/counted.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { createStore, memoryBucket, type Store } from "../../src/index.ts";
import { type Clock, systemClock } from "../../src/wire/clock.ts";
import { streamFrom } from "../../src/wire/streams.ts";
import { MINUTE, Time } from "../../test/simulation/rig/time.ts";
import { post } from "../contenders/frontends.ts";
import { idsOf } from "../contenders/haversack.ts";
import { entries, text } from "../inputs.ts";
import { figure, markdown } from "../markdown.ts";
import { LIKE_R2 } from "../rig/profiles.ts";

const TURNS = 20;
const ANSWER = { words: 400, wordMs: 25 };

/** List prices in dollars for a million requests. Deletes are free on both. */
const STORES = [
  { name: "R2", throttlesKeys: true, write: 4.5, read: 0.36 },
  { name: "S3", throttlesKeys: false, write: 5, read: 0.4 },
];

/** It answers for ten seconds. If it `writes`, it first replaces a file. */
function modelOn(clock: Clock, writes: boolean): LanguageModel {
  async function* parts(calls: boolean): AsyncGenerator<object> {
    const input = JSON.stringify({ file_name: "plan.md", content: text(4096) });
    if (calls) yield { type: "tool-call", toolCallId: clock.nonce(), toolName: "file_access_write", input };
    else {
      yield { type: "text-start", id: "t" };
      for (let word = 0; word < ANSWER.words; word++)
        yield await clock.sleep(ANSWER.wordMs).then(() => ({ type: "text-delta", id: "t", delta: "word " }));
      yield { type: "text-end", id: "t" };
    }
    const usage = { inputTokens: {}, outputTokens: {} };
    yield { type: "finish", finishReason: { unified: calls ? "tool-calls" : "stop" }, usage };
  }
  return new MockLanguageModelV4({
    doStream: async ({ prompt }) => ({ stream: streamFrom(parts(writes && prompt.at(-1)?.role === "user")) as never }),
  });
}

type Turn = (store: Store, clock: Clock) => Promise<unknown>;

const chatTurn =
  (writes: boolean): Turn =>
  async (store, clock) => {
    const harness = createHarness({ store, clock });
    const agent = new ToolLoopAgent({ model: modelOn(clock, writes), ...agentSettings(harness) });
    const message = { id: clock.nonce(), role: "user", parts: [{ type: "text", text: text(200) }] };
    const response = await createChat({ harness, agent }).respond(
      post({ id: "chat", messages: [message] }),
      idsOf("chat"),
    );
    assert.equal((await response.text()).includes("tool-output-available"), writes);
  };

const KINDS: Record<string, Turn> = {
  "Chat: an answer of ten seconds": chatTurn(false),
  "Chat: the same, and a tool replaces a file": chatTurn(true),
  async "Library: load, and append two entries"(store) {
    const history = store.user(idsOf("chat")).session("chat").history();
    await history.read().then(() => history.append(entries(2)));
  },
};

/** One session from its creation, in virtual time on a link like R2's, with a minute between turns. */
async function converse(throttlesKeys: boolean, turn: Turn, isCold: boolean): Promise<Tally["byKind"]> {
  const time = new Time();
  const clock: Clock = { ...systemClock, now: () => time.now, sleep: (ms, signal) => time.wait(ms, signal) };
  const { bucket: near, tally, reset } = counted({ ...memoryBucket({ clock }), throttlesKeys });
  const bucket = intercept(near, (call, send) => time.wait(call.writes ? LIKE_R2.writeMs : LIKE_R2.readMs).then(send));
  const warm = createStore({ bucket, clock });
  async function run(): Promise<Tally["byKind"]> {
    await warm.user(idsOf("other")).session("probes the bucket").update({});
    await time.wait(MINUTE).then(reset);
    for (let done = 0; done < TURNS; done++)
      await turn(isCold ? createStore({ bucket, clock }) : warm, clock).then(() => time.wait(MINUTE));
    const spent = { ...tally.byKind };
    assert.equal((await warm.user(idsOf("chat")).session("chat").history().read()).entries.length, 2 * TURNS);
    return spent;
  }
  const spent = run();
  await time.run(spent);
  return spent;
}

/** What a million turns cost in bucket requests. */
export async function study(): Promise<string> {
  const rows: string[][] = [];
  for (const [kind, turn] of Object.entries(KINDS)) {
    for (const store of STORES) {
      for (const start of ["warm", "cold"]) {
        const { put, list, get, head } = await converse(store.throttlesKeys, turn, start === "cold");
        const [writes, reads] = [(put + list) / TURNS, (get + head) / TURNS];
        const dollars = writes * store.write + reads * store.read;
        rows.push([kind, `${store.name}, ${start}`, figure(writes, 1), figure(reads, 1), `$${figure(dollars)}`]);
      }
    }
  }
  return markdown(["A turn", "Store", "PUT and LIST", "GET and HEAD", "A million turns"], rows);
}
