import { AbstractAgent } from "@ag-ui/client";
import { convertToModelMessages, streamText, ToolLoopAgent } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { from } from "rxjs";
import { describe, expect, it } from "vitest";
import { picture } from "../../../attachments/pictures.ts";
import { FRAMEWORKS, keysHolding, said } from "../world.ts";
import { addressesIn, attach, given, notes, refusal, worldWithFiles } from "./pages.ts";

const MB = 1_000_000;
const base64 = (bytes) => bytes.toString("base64");
const sizeOf = (value) => JSON.stringify(value).length;

/** A function in place of an agent, as a host would write it around `streamText`. */
const replyWith =
  (model) =>
  async ({ messages, abortSignal }) =>
    streamText({
      model,
      messages: await convertToModelMessages(messages),
      abortSignal,
      onError() {},
    }).toUIMessageStream();

const AGENTS = { "an agent": (model) => new ToolLoopAgent({ model }), "a function": replyWith };

describe.each(Object.entries(AGENTS))("a picture that the model makes, through %s", (_, agentOn) => {
  it("reaches the page as a link, the log as a reference, and the model again as bytes", async (test) => {
    const [bytes, prompts] = [picture(MB), []];
    const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
    const model = new MockLanguageModelV4({
      async doStream({ prompt }) {
        const file = { type: "file", mediaType: "image/png", data: { type: "data", data: new Uint8Array(bytes) } };
        const drawn = prompts.push(prompt) === 1 ? [file] : [];
        return {
          stream: ReadableStream.from([...drawn, { type: "finish", usage, finishReason: { unified: "stop" } }]),
        };
      },
    });
    const world = await worldWithFiles(test, "AI SDK", { agent: () => agentOn(model) });
    const tab = await world.a.load();
    await tab.send("draw");
    expect(sizeOf(await world.stored())).toBeLessThan(1000);
    for (const page of [tab, await world.b.load()]) {
      const [link] = addressesIn(page.messages()[1]);
      expect([link.slice(0, 4), await world.download(link)]).toEqual(["http", base64(bytes)]);
    }
    await tab.send("in blue");
    expect(given(prompts[1])).toEqual([base64(bytes)]);
    expect([await world.contents(), world.errors]).toMatchObject([{ length: 1 }, []]);

    const log = world.session.history();
    await log.splice({ from: 1, remove: 1, erase: true, ifVersion: (await log.read()).version });
    expect(await world.contents()).toEqual([]);
  });
});

describe("a function in place of an agent", () => {
  const agent = ({ model }) => replyWith(model);

  it("is given the bytes, while the log holds a reference", async (test) => {
    const world = await worldWithFiles(test, "AI SDK", { agent });
    const bytes = picture(MB);
    await attach(await world.a.load(), "see", { bytes });
    await (await world.b.load()).send("again");
    expect(world.script.prompts.map(given)).toEqual([[base64(bytes)], [base64(bytes)]]);
    expect(sizeOf(await world.stored())).toBeLessThan(2000);
  });

  it("is not run twice for a file that the model refuses, and gets a note for it in the next turn", async (test) => {
    const refuse = ({ mediaType }) => (mediaType === "image/tiff" ? refusal() : undefined);
    const world = await worldWithFiles(test, "AI SDK", { agent, refuse });
    await attach(await world.a.load(), "see", { bytes: Buffer.alloc(3000), name: "scan.tiff", type: "image/tiff" });
    expect(world.script.prompts).toHaveLength(1);
    await (await world.b.load()).send("again");
    expect(notes(world.lastPrompt())).toEqual([expect.stringContaining("scan.tiff")]);
    expect(said(await world.stored()).at(-1)).toBe("Answer 1 to again.");
  });

  it("is given a note as text, where a tool's picture is left out", async (test) => {
    const world = await worldWithFiles(test, "AI SDK", { agent, options: { attachments: { earlier: 0 } } });
    const { reference } = await world.session.attachments.add(picture(), { name: "shot.png" });
    const call = { type: "tool-work", toolCallId: "c", state: "output-available", input: {} };
    await world.session.history().append([
      { id: "u", role: "user", parts: [{ type: "text", text: "work" }] },
      { id: "a", role: "assistant", parts: [{ ...call, output: { data: `${reference}&base64` } }] },
    ]);
    await (await world.a.load()).send("again");
    expect([given(world.lastPrompt()), notes(world.lastPrompt())]).toEqual([[], [expect.stringContaining("shot.png")]]);
  });
});

/** Like LangGraph's agents, it ends each run with a snapshot of all the messages that it was given. */
class EchoingAgent extends AbstractAgent {
  constructor(inputs = [], change = (message) => message) {
    super();
    Object.assign(this, { inputs, change });
  }

  clone() {
    return new EchoingAgent(this.inputs, this.change);
  }

  run({ threadId, runId, messages }) {
    const reply = { id: crypto.randomUUID(), role: "assistant", content: `Answer ${this.inputs.push(messages)}` };
    const snapshot = { type: "MESSAGES_SNAPSHOT", messages: [...messages.map(this.change), reply] };
    return from([
      { type: "RUN_STARTED", threadId, runId, input: { threadId, runId, messages, tools: [], context: [] } },
      { ...snapshot, rawEvent: snapshot },
      { type: "RUN_FINISHED", threadId, runId },
    ]);
  }
}

const ECHOES = { "as it got them": undefined, "with a field added": (message) => ({ ...message, name: "echo" }) };

describe.each(["AG-UI", "CopilotKit"])("an agent of %s that echoes the messages in a snapshot", (framework) => {
  for (const [how, change] of Object.entries(ECHOES)) {
    it(`${how} stores no bytes, hint or note, and shows the page none`, async (test) => {
      const inputs = [];
      const agent = () => new EchoingAgent(inputs, change);
      const world = await worldWithFiles(test, framework, { agent, options: { attachments: { earlier: 0 } } });
      const [tab, bytes] = [await world.a.load(), picture(MB)];
      await attach(tab, "see", { bytes });
      const [asked] = await world.stored();
      await tab.send("again");
      expect(addressesIn(inputs[0][0])).toEqual([`data:;base64,${base64(bytes)}`]);
      expect(notes(inputs[1])).toHaveLength(1);

      const stored = await world.stored();
      expect([stored[0].content, said(stored).slice(1)]).toEqual([asked.content, ["Answer 1", "again", "Answer 2"]]);
      expect(await keysHolding(world.bucket, base64(bytes).slice(100, 200))).toEqual([]);
      for (const page of [tab, await world.b.load()]) {
        expect(sizeOf(page.messages())).toBeLessThan(3000);
        expect(await Promise.all(addressesIn(page.messages()[0]).map(world.download))).toEqual([base64(bytes)]);
      }
      expect([await world.contents(), world.errors]).toMatchObject([{ length: 1 }, []]);
    });
  }
});

describe.each(FRAMEWORKS)("the summariser of %s", (framework) => {
  it("is given a note for each file, and the log keeps the files", async (test) => {
    const summarized = [];
    const compact = { threshold: 3, keep: 1, summarize: ({ messages }) => `Part ${summarized.push(messages)}` };
    const world = await worldWithFiles(test, framework, { screenshot: picture(), options: { compact } });
    const [tab, bytes] = [await world.a.load(), picture()];
    await attach(tab, "see", { bytes, name: "plan.png" });
    await tab.send("work");
    await tab.send("again");
    await world.a.controls.drain();
    expect(notes(summarized)).toEqual(
      [/plan\.png.*summarised/, /summarised/].map((note) => expect.stringMatching(note)),
    );
    expect(JSON.stringify(summarized)).not.toMatch(/attachment:|iVBOR/);

    const later = await world.b.load();
    await later.send("more");
    expect([given(world.lastPrompt()), JSON.stringify(world.lastPrompt())]).toEqual([
      [],
      expect.stringContaining("Part"),
    ]);
    expect(await world.download(addressesIn(later.messages()[0])[0])).toBe(base64(bytes));
    await world.b.controls.drain();
    expect(world.errors).toEqual([]);
  });
});
