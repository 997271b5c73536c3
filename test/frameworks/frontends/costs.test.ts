import { AbstractAgent } from "@ag-ui/client";
import { ToolLoopAgent } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { from } from "rxjs";
import { describe, expect, it } from "vitest";
import { createThreads } from "../../../src/agents/ag-ui/index.ts";
import { agentSettings, createChat } from "../../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../../src/agents/index.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { counted } from "../../../src/bucket/wrappers/counted.ts";
import { createStore } from "../../../src/store.ts";
import { seeded } from "../../simulation/rig/random.ts";
import { HOUR, MINUTE, SECOND, Time } from "../../simulation/rig/time.ts";
import { slow } from "../../support/slow.ts";
import { throttled } from "../../support/throttled.ts";

const READ_MS = 80;
const WRITE_MS = 250;
const FIRST_WORD_MS = 300;
const ids = { tenant: "acme", user: "ann", session: "t1" };
const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

const post = (body) =>
  new Request("http://127.0.0.1", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** For each framework: its message, and an adapter whose agent says `words`. */
const FRAMEWORKS = {
  "AI SDK": {
    message: (id, role, text) => ({ id, role, parts: [{ type: "text", text }] }),
    serve(harness, words, options) {
      async function* parts(said) {
        yield { type: "text-start", id: "t" };
        for await (const delta of said) yield { type: "text-delta", id: "t", delta };
        yield { type: "text-end", id: "t" };
        yield { type: "finish", usage, finishReason: { unified: "stop" } };
      }
      const model = new MockLanguageModelV4({
        doStream: async () => ({ stream: ReadableStream.from(parts(words())) }),
      });
      const chat = createChat({ ...options, harness, agent: new ToolLoopAgent({ model, ...agentSettings(harness) }) });
      return {
        ...chat,
        send: (message) => chat.respond(post({ id: "t1", messages: [message] }), ids),
        reload: () => chat.load(ids).then(() => chat.resume(ids)),
      };
    },
  },
  "AG-UI": {
    message: (id, role, content) => ({ id, role, content }),
    serve(harness, words, options) {
      async function* events({ threadId, runId }, said) {
        yield { type: "RUN_STARTED", threadId, runId };
        for await (const delta of said) yield { type: "TEXT_MESSAGE_CHUNK", messageId: `a-${runId}`, delta };
        yield { type: "RUN_FINISHED", threadId, runId };
      }
      class Speaker extends AbstractAgent {
        run(input) {
          return from(events(input, words()));
        }
      }
      const threads = createThreads({ ...options, harness, agent: () => new Speaker() });
      const input = (runId, messages) => post({ threadId: "t1", runId, messages, tools: [], context: [] });
      return {
        ...threads,
        send: (message) => threads.respond(input(message.id, [message]), ids),
        reload: () => threads.connect(input("reload", []), ids),
      };
    },
  },
};

/** Replicas on a link like R2's, in virtual time, and a thread that is too long for its head. */
function setUp(framework, { length = 30, options = {}, seed = 1, jitter = 0 } = {}) {
  const time = new Time();
  const { fraction: random, nonce } = seeded(seed);
  const clockAt = (skew) => ({
    random,
    nonce,
    now: () => time.now + skew,
    sleep: (ms, signal) => time.wait(ms, signal),
  });
  const { bucket: shared } = throttled(memoryBucket({ clock: clockAt(0) }), clockAt(0));
  const { message, serve } = FRAMEWORKS[framework];
  const answer = {
    lastsMs: 10 * SECOND,
    everyMs: 100,
    padding: "",
    startedAt: 0,
    bytesRead: 0,
    endedAt: 0,
    saidAt: [],
  };

  async function* speak() {
    answer.saidAt = [];
    await time.wait(FIRST_WORD_MS);
    for (let word = 0; word < answer.lastsMs / answer.everyMs; word++) {
      await time.wait(answer.everyMs);
      answer.saidAt.push(time.now);
      yield `<${word}>${answer.padding}`;
    }
    answer.endedAt = time.now;
  }

  const latency = (call) => (call.writes ? WRITE_MS : READ_MS) * (1 + jitter * random());

  function replica(skew = 0) {
    const clock = clockAt(skew);
    const { bucket, tally, reset } = counted(shared);
    const store = createStore({
      bucket: slow(bucket, { latency, clock }),
      clock,
    });
    const harness = createHarness({ store, clock });
    function words() {
      answer.startedAt = time.now;
      answer.bytesRead = tally.bytesDown;
      return speak();
    }
    return { ...serve(harness, words, options), tally, reset, session: () => harness.open(ids).session() };
  }

  /** Reads a response to its end, and notes when each piece came. */
  async function read(response, until = (_text) => false) {
    const pieces = [];
    for await (const text of (await response).body.pipeThrough(new TextDecoderStream())) {
      pieces.push({ at: time.now, text });
      if (until(text)) break;
    }
    return pieces;
  }

  let sent = 0;
  const ask = (on, until?) => read(on.send(message(`u${sent++}`, "user", "Go on.")), until);
  const run = (test) =>
    time.run(
      (async () => {
        const old = Array.from({ length }, (_, n) =>
          message(`m${n}`, n % 2 ? "assistant" : "user", "word ".repeat(300)),
        );
        const history = replica().session().history();
        for (let from = 0; from < length; from += 1_000) await history.append(old.slice(from, from + 1_000));
        await time.wait(MINUTE);
        await test();
      })(),
    );
  return { time, answer, replica, read, ask, run };
}

const wordsIn = (pieces) =>
  pieces.flatMap(({ at, text }) => [...text.matchAll(/<(\d+)>/g)].map(([, word]) => ({ at, word: Number(word) })));

describe.each(Object.keys(FRAMEWORKS))("a turn of %s", (framework) => {
  // An AG-UI agent cannot be held back, so it also waits for the commit. Its first turn looks for format 1's state.
  const waits =
    framework === "AI SDK"
      ? { cold: 2 * READ_MS, warm: READ_MS }
      : { cold: 4 * READ_MS + WRITE_MS, warm: READ_MS + WRITE_MS };

  it("starts its model after one read, or two on a cold replica, and ends with one write", () => {
    const { time, answer, replica, ask, run } = setUp(framework);
    return run(async () => {
      await ask(replica());
      const holder = replica();
      // An instance checks its bucket once, which is no part of any one session's cost.
      await holder
        .session()
        .files.write("a.md", "a")
        .then(() => holder.session().files.delete("a.md"));
      for (const wait of [waits.cold, waits.warm]) {
        await time.wait(MINUTE);
        holder.reset();
        const began = time.now;
        await ask(holder);
        expect(answer.startedAt - began).toBeLessThanOrEqual(wait);
        expect(time.now - answer.endedAt).toBeLessThanOrEqual(WRITE_MS);
        await time.wait(MINUTE);
        expect(holder.tally.byKind.put + holder.tally.byKind.list).toBeLessThanOrEqual(12);
      }
    });
  });

  // A follower and the holder may meet in a commit, and then pause for a random time.
  const joins = ["a second tab", "a reload"].flatMap((page) =>
    Array.from({ length: 40 }, (_, seed) => ({ page, leaves: page === "a reload", after: 1_100 + 170 * seed, seed })),
  );

  it.each(joins)("has $page at $after ms caught up within 2 s, and keeps it so", ({ after, leaves, seed }) => {
    const { time, answer, replica, read, ask, run } = setUp(framework, { seed, jitter: 0.25 });
    return run(async () => {
      const leavesAt = time.now + after;
      // The browser fetches the page's script in between.
      const opensAt = leavesAt + 100 * (seed % 5);
      const asking = ask(replica(), () => leaves && time.now >= leavesAt);
      await time.wait(opensAt - time.now);
      const got = wordsIn(await read(replica().reload()));
      await asking;
      expect(got.map(({ word }) => word)).toEqual(answer.saidAt.map((_, word) => word));
      const lags = got.map(({ at, word }) => at - Math.max(answer.saidAt[word], opensAt));
      expect(Math.max(...lags)).toBeLessThanOrEqual(2 * SECOND);
    });
  });

  it.each([
    ["alone", undefined],
    ["with a follower", 0],
    ["with a follower whose clock is a minute ahead", MINUTE],
  ])("that lasts an hour, %s, fits a Worker's subrequests", (_, skew) => {
    const { time, answer, replica, read, ask, run } = setUp(framework);
    Object.assign(answer, { lastsMs: HOUR, everyMs: SECOND, padding: "word ".repeat(200) });
    return run(async () => {
      const [holder, follower] = [replica(), replica(skew)];
      const asking = ask(holder);
      await time.wait(2 * SECOND);
      if (skew !== undefined)
        expect(new Set(wordsIn(await read(follower.reload())).map(({ word }) => word)).size).toBe(3_600);
      await asking;
      await holder.drain();
      expect(await holder.status(ids)).toEqual({ running: false, outcome: "finished" });
      // The rest is the agent's.
      expect(holder.tally.requests).toBeLessThanOrEqual(7_500);
      expect(follower.tally.requests).toBeLessThanOrEqual(10_000);
    });
  });

  it("on a compacted thread of 10,000 messages costs, cold, the round trips of one on 100 and at most twice the bytes", async () => {
    async function coldTurns(length) {
      const compact = { threshold: 60, summarize: () => "word ".repeat(300) };
      const { time, answer, replica, ask, run } = setUp(framework, { length, options: { compact } });
      Object.assign(answer, { lastsMs: 100, padding: "word ".repeat(600) });
      const cost = { longestWait: 0, mostRead: 0, allBytes: 0 };
      await run(async () => {
        // Enough turns for several summaries, and for the log to merge its chunks.
        for (let turn = 0; turn < 150; turn++) {
          await time.wait(MINUTE);
          const [cold, began] = [replica(), time.now];
          await ask(cold);
          await cold.drain();
          if (turn === 0) continue;
          cost.longestWait = Math.max(cost.longestWait, answer.startedAt - began);
          cost.mostRead = Math.max(cost.mostRead, answer.bytesRead);
          cost.allBytes += cold.tally.bytesDown + cold.tally.bytesUp;
        }
      });
      return cost;
    }
    const [short, long] = [await coldTurns(100), await coldTurns(10_000)];
    expect(long.longestWait).toBeLessThanOrEqual(short.longestWait);
    expect(long.mostRead).toBeLessThanOrEqual(2 * short.mostRead);
    expect(long.allBytes).toBeLessThanOrEqual(2 * short.allBytes);
  });

  it("clears what it recorded for a follower without touching the events of the next run", () => {
    const { time, answer, replica, read, ask, run } = setUp(framework);
    answer.lastsMs = 4 * SECOND;
    return run(async () => {
      const [holder, other] = [replica(), replica()];
      const followed = async (asking) =>
        (await Promise.all([time.wait(SECOND).then(() => read(other.reload())), asking]))[0];
      const first = ask(holder);
      const [got] = await Promise.all([first.then(() => followed(ask(holder))), followed(first)]);
      // An AG-UI page is sent the first answer too.
      const words = wordsIn(got).map(({ word }) => word);
      expect(words.slice(framework === "AG-UI" ? words.length / 2 : 0)).toEqual(answer.saidAt.map((_, word) => word));
    });
  });

  it("sends keep-alives while the model is silent, also to a follower", () => {
    const { time, answer, replica, read, ask, run } = setUp(framework);
    Object.assign(answer, { lastsMs: 2 * MINUTE, everyMs: MINUTE });
    return run(async () => {
      const following = time.wait(2 * SECOND).then(() => read(replica().reload()));
      for (const pieces of await Promise.all([ask(replica()), following])) {
        const gaps = pieces.slice(1).map(({ at }, index) => at - pieces[index].at);
        expect(gaps.length).toBeGreaterThan(10);
        expect(Math.max(...gaps)).toBeLessThanOrEqual(10 * SECOND);
      }
    });
  });
});
