import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { LanguageModel, UIMessage } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import type { ChatHost, Replica } from "../contenders/chat-hosts.ts";
import { type Entry, text } from "../inputs.ts";
import { deferredWork } from "../rig/deferred.ts";
import { LIKE_R2, UNSHAPED } from "../rig/profiles.ts";
import type { ShapingProxy } from "../rig/proxy.ts";

const MESSAGES = 30;
const WORD_MS = 25;
const ANSWER_MS = 10_000;
/** The shortest answer after which a host's next write does not meet R2's limit on a key. */
const BRIEF_MS = 1_200;
/** From the end of one turn to the user's next message. */
const PAUSE_MS = 2_000;

/** Figures by the label of their row. */
export type Figures = Record<string, number>;

const message = (role: "user" | "assistant"): UIMessage & Entry => ({
  id: crypto.randomUUID(),
  role,
  parts: [{ type: "text", text: text(role === "user" ? 200 : 1200) }],
});

/** A model that says numbered words until `ms` have passed, and notes when it began and ended. */
class Speaker {
  ms = 0;
  words = 0;
  askedAt = 0;
  endedAt = 0;
  readonly model: LanguageModel = new MockLanguageModelV4({
    doStream: async () => {
      this.askedAt = performance.now();
      return { stream: new ReadableStream({ start: (out) => void this.#speak(out) }) };
    },
  });

  async #speak(out: ReadableStreamDefaultController): Promise<void> {
    out.enqueue({ type: "text-start", id: "t" });
    for (this.words = 0; performance.now() - this.askedAt < this.ms; ) {
      await sleep(WORD_MS);
      out.enqueue({ type: "text-delta", id: "t", delta: `<${++this.words}>` });
    }
    this.endedAt = performance.now();
    out.enqueue({ type: "text-end", id: "t" });
    out.enqueue({ type: "finish", finishReason: { unified: "stop" }, usage: { inputTokens: {}, outputTokens: {} } });
    out.close();
  }

  /** Fails unless these events or messages hold the whole of the last answer. */
  check(shown: string): void {
    const said = Array.from({ length: this.words }, (_, index) => `<${index + 1}>`);
    assert.deepEqual([...new Set(shown.match(/<\d+>/g))], said);
  }
}

async function turn(replica: Replica, speaker: Speaker, ms: number): Promise<{ before: number; after: number }> {
  speaker.ms = ms;
  const started = performance.now();
  const shown = await (await replica.send(message("user"))).text();
  const after = performance.now() - speaker.endedAt;
  speaker.check(shown);
  return { before: speaker.askedAt - started, after };
}

/** From the opening of a page on another replica until it shows every word that had been said by then. */
async function catchUp(first: Replica, other: Replica, speaker: Speaker, reloads: boolean): Promise<number> {
  speaker.ms = ANSWER_MS;
  const tab = new AbortController();
  const { body } = await first.send(message("user"));
  const watching = body?.pipeTo(new WritableStream(), tab).catch((error) => assert(reloads, error));
  await sleep(2_000 + Math.random() * 3_000);
  if (reloads) tab.abort();
  const [opened, latest] = [performance.now(), `<${speaker.words}>`];
  await other.load();
  let [shown, ms] = ["", Number.NaN];
  for await (const piece of (await other.resume?.())?.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    shown += piece;
    if (!Number.isNaN(ms) || !shown.includes(latest)) continue;
    ms = performance.now() - opened;
    // The rest of the answer would only make the benchmark longer.
    speaker.ms = 0;
  }
  await watching;
  speaker.check(shown);
  return ms;
}

/** One thread's turns: a cold one, a warm one with a ten-second answer, and two that another page joins. */
export async function converse(host: ChatHost, proxy: ShapingProxy): Promise<Figures> {
  const entries = Array.from({ length: MESSAGES }, (_, index) => message(index % 2 ? "assistant" : "user"));
  const [id, speaker] = [await host.seed({ entries }), new Speaker()];
  const open = (instance: number): Replica => host.replica(id, speaker.model, instance);
  const replica = open(0);
  const rest = (): Promise<unknown> => Promise.all([deferredWork(), sleep(PAUSE_MS)]).then(() => proxy.shape(LIKE_R2));

  await proxy.shape(LIKE_R2);
  const cold = await turn(replica, speaker, BRIEF_MS);
  await rest();
  const warm = await turn(replica, speaker, ANSWER_MS);
  await deferredWork();
  const { requests, costly, refused } = await proxy.shape(LIKE_R2);
  const figures: Figures = {
    "Until the model starts, warm": warm.before,
    "Until the model starts, cold": cold.before,
    "After the last word": warm.after,
    "PUTs and LISTs": costly,
    "All requests": requests,
    "Writes refused with 429": refused,
  };
  const joiners = replica.resume ? ["A reload has caught up", "A second tab has caught up"] : [];
  for (const label of joiners) {
    await rest();
    figures[label] = await catchUp(replica, open(1), speaker, label === joiners[0]);
  }
  await deferredWork();
  await proxy.shape(UNSHAPED);
  const stored = await open(2).load();
  assert.equal(stored.length, MESSAGES + 2 * (2 + joiners.length));
  speaker.check(JSON.stringify(stored.at(-1)));
  return figures;
}

/** A cold turn on a thread of this many messages, after an unshaped one that has let the host summarise it. */
export async function coldTurn(host: ChatHost, proxy: ShapingProxy, length: number): Promise<Figures> {
  const entries = Array.from({ length }, (_, index) => message(index % 2 ? "assistant" : "user"));
  const [id, speaker] = [await host.seed({ entries }), new Speaker()];
  await turn(host.replica(id, speaker.model, 0), speaker, 2 * WORD_MS);
  await Promise.all([deferredWork(), sleep(PAUSE_MS)]);
  await proxy.shape(LIKE_R2);
  const { before } = await turn(host.replica(id, speaker.model, 1), speaker, 2 * WORD_MS);
  const { depth, up, down } = await proxy.shape(UNSHAPED);
  await deferredWork();
  return { "Until the model starts": before, "Round trips": depth, Bytes: up + down };
}

/** A short turn, unshaped, so that the first that is timed does not pay for compiling its code. */
export async function warmUp(host: ChatHost): Promise<void> {
  const [id, speaker] = [await host.seed({ entries: [message("user")] }), new Speaker()];
  for (let count = 0; count < 5; count++) await turn(host.replica(id, speaker.model, 0), speaker, 2 * WORD_MS);
  await deferredWork();
}
