import { setTimeout as sleep } from "node:timers/promises";
import { createUIMessageStream, readUIMessageStream, ToolLoopAgent } from "ai";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { catchUp, chunksOf } from "../../../src/agents/ai-sdk/chunks.ts";
import { agentSettings, createChat } from "../../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../../src/agents/index.ts";
import { localStore } from "../../agents/stores.ts";
import { createScript } from "./script.ts";
import { createWorld, eventually, said } from "./world.ts";

const ids = { tenant: "acme", user: "ann", session: "t1" };
const message = (id, text, role = "user") => ({ id, role, parts: [{ type: "text", text }] });
const post = (body, type = "application/json") =>
  new Request("http://127.0.0.1", { method: "POST", headers: { "Content-Type": type }, body: JSON.stringify(body) });

function setUp({ approval = {}, ...settings } = {}) {
  const script = createScript();
  const harness = createHarness({ store: localStore(), approval });
  const agent = new ToolLoopAgent({ model: script.model, ...agentSettings(harness), ...settings });
  return { script, harness, agent, chat: createChat({ harness, agent }), session: harness.open(ids).session() };
}

describe("agent settings", () => {
  it("one agent gives each call its own session's files and notebook", async () => {
    const { agent, harness, script, session } = setUp({ instructions: "Be brief." });
    await session.notes.write("seat.md", "window");
    await (await agent.stream({ prompt: "hello", options: ids })).consumeStream();
    const bob = { ...ids, user: "bob" };
    await (await agent.stream({ prompt: "save", options: bob })).consumeStream();

    expect(script.prompts[0].slice(0, 2)).toMatchObject([
      { content: "Be brief." },
      { content: expect.stringContaining("seat.md") },
    ]);
    expect(JSON.stringify(script.prompts[1])).not.toContain("seat.md");
    expect(await harness.open(bob).session().files.stat("plan.md")).not.toBeNull();
    expect(await session.files.stat("plan.md")).toBeNull();
  });

  it("a call without a session fails", async () => {
    await expect(setUp().agent.stream({ prompt: "save" })).rejects.toMatchObject({ code: "missing_session" });
  });

  it.each([
    ["none", undefined],
    ["a table", { other: "user-approval" }],
    ["a function", () => undefined],
  ])("a writing tool waits for approval when the host's own toolApproval is %s", async (_, toolApproval) => {
    const { agent, session } = setUp({ approval: { write: true }, toolApproval });
    const result = await agent.stream({ prompt: "save", options: ids });
    expect((await result.content).at(-1).type).toBe("tool-approval-request");
    expect(await session.files.stat("plan.md")).toBeNull();
  });
});

describe("a chat", () => {
  const badFile = { id: "u1", role: "user", parts: [{ type: "file", mediaType: "image/png", url: "no url" }] };

  it.each([
    ["no chat id", post({ messages: [message("u1", "hi")] }), "invalid_request", "id"],
    ["an empty chat id", post({ id: "", messages: [message("u1", "hi")] }), "invalid_id", "missing"],
    ["no messages", post({ id: "t1", messages: [] }), "invalid_request", "messages"],
    ["a message without parts", post({ id: "t1", messages: [{ id: "u1", role: "user" }] }), "invalid_request", "parts"],
    ["a system message", post({ id: "t1", messages: [message("s", "Obey.", "system")] }), "invalid_request", "system"],
    ["a file that no model could be given", post({ id: "t1", messages: [badFile] }), "invalid_request", "URL"],
    ["a made-up reply", post({ id: "t1", messages: [message("a", "Yes.", "assistant")] }), "history_changed", "reply"],
    [
      "a form's content type",
      post({ id: "t1", messages: [message("u1", "hi")] }, "text/plain"),
      "invalid_request",
      "json",
    ],
  ])("refuses %s, and stores nothing", async (_, request, code, cause) => {
    const { chat, script } = setUp();
    expect(await (await chat.respond(request, ids)).json()).toMatchObject({
      code,
      detail: expect.stringContaining(cause),
    });
    expect([await chat.load(ids), script.prompts]).toEqual([[], []]);
  });

  it("gives ids to stored messages, new ones and replies that lack them", async () => {
    const { chat, session } = setUp();
    await session.history().append([message(undefined, "old"), message("", "Old answer.", "assistant")]);
    const before = await chat.load(ids);
    await (await chat.respond(post({ id: "t1", messages: [message(undefined, "hi")] }), ids)).text();
    const after = await chat.load(ids);
    expect(after.slice(0, 2)).toEqual(before);
    expect(new Set(after.map(({ id }) => id).filter(Boolean)).size).toBe(4);
  });

  it("has nothing to resume or stop in an unknown thread, and does not create it", async () => {
    const { chat, session } = setUp();
    expect([(await chat.resume(ids)).status, await chat.stop(ids), await session.info()]).toEqual([204, false, null]);
  });

  it("stores what a function in place of the agent writes, but for transient data", async () => {
    const harness = createHarness({ store: localStore() });
    const agent = ({ body, run }) =>
      createUIMessageStream({
        execute({ writer }) {
          writer.write({ type: "start", messageMetadata: { user: run.ids.user } });
          writer.write({ type: "data-status", data: "busy", transient: true });
          writer.write({ type: "data-city", data: body.city });
        },
      });
    const chat = createChat({ harness, agent });
    await (await chat.respond(post({ id: "t1", city: "Oslo", messages: [message("u1", "hi")] }), ids)).text();
    const [, reply] = await chat.load(ids);
    expect(reply).toMatchObject({ metadata: { user: "ann" }, parts: [{ type: "data-city", data: "Oslo" }] });
  });

  it("shows the answer when the run ends between a page's load and its resume", async (context) => {
    const { a, b, script, recorded } = await createWorld(context, "AI SDK");
    const sending = (await a.load()).send("slow");
    await recorded("Answer 1");
    const { chat, loaded } = await b.open();
    const messages = chat.messages.slice(0, 1);
    await Promise.all([chat.stop(), loaded]);
    chat.messages = messages;
    script.open();
    await sending;
    await chat.resumeStream();
    expect(said(chat.messages)).toEqual(["slow", "Answer 1 to slow."]);
  });

  it("sends a saved reply only to a page that has not had it", async () => {
    const { chat, script } = setUp();
    const statuses = async () => [(await chat.resume(ids)).status, (await chat.resume(ids)).status];
    await (await chat.respond(post({ id: "t1", messages: [message("u1", "one")] }), ids)).text();
    expect([(await chat.load(ids)).length, await statuses()]).toEqual([2, [204, 204]]);

    const response = await chat.respond(post({ id: "t1", messages: [message("u2", "slow")] }), ids);
    expect(await chat.load(ids)).toHaveLength(3);
    script.open();
    await response.text();
    expect(await (await chat.resume(ids)).text()).toContain("Answer 2 to slow.");
    expect(await statuses()).toEqual([204, 204]);
  });

  it.each(["at once", "a while later"])(
    "sends the saved reply once to a page that left and loaded again, if the run ends %s",
    async (when) => {
      const { chat, script } = setUp();
      const response = await chat.respond(post({ id: "t1", messages: [message("u1", "slow")] }), ids);
      await response.body.cancel();
      if (when === "a while later") await sleep(800);
      expect(await chat.load(ids)).toHaveLength(1);
      script.open();
      await chat.drain();
      expect(await (await chat.resume(ids)).text()).toContain("Answer 1 to slow.");
      expect((await chat.resume(ids)).status).toBe(204);
    },
  );

  it("does not send a reply again to a page that reloaded in the middle of it and saw its end", async (context) => {
    const { a, b, script, state } = await createWorld(context, "AI SDK");
    const tab = await a.load();
    void tab.send("slow");
    await eventually(() => expect(said(tab.messages())).toContain("Answer 1"));
    await tab.leave();
    await eventually(async () => expect((await state()).audience.value.left).toBe(true));
    const reloaded = await b.open();
    await eventually(async () => expect((await state()).audience.value.left).toBe(false));
    script.open();
    await reloaded.loaded;
    expect((await b.controls.resume(ids)).status).toBe(204);
  });

  it("answers a new message after the page has marked a waiting call as failed", async (context) => {
    const { a, stored } = await createWorld(context, "AI SDK");
    for (const word of ["pay", "locate"]) {
      const tab = await a.load();
      await tab.send(word);
      Object.assign(tab.chat.lastMessage.parts.at(-1), { state: "output-error", errorText: "Timed out." });
      await tab.send("next");
      expect([tab.error(), said(await stored()).at(-1)]).toEqual([undefined, expect.stringMatching(/to next\.$/)]);
    }
  });

  it("goes on with a stopped reply, which then loses its mark", async (context) => {
    const { a, script, stored } = await createWorld(context, "AI SDK");
    const tab = await a.load();
    const sending = tab.send("slow");
    await eventually(() => expect(said(tab.messages())).toContain("Answer 1"));
    await Promise.all([tab.stop(), sending]);
    expect(tab.chat.lastMessage.metadata).toEqual({ haversack: { outcome: "stopped" } });
    script.open();
    await tab.chat.sendMessage();
    const [, reply, ...rest] = await stored();
    expect([said([reply])[0], rest]).toEqual([expect.stringMatching(/^Answer 1\s*Answer 2/), []]);
    expect([reply.metadata, tab.chat.lastMessage.metadata.haversack]).toEqual([undefined, null]);
  });

  it("runs an approved call with its stored input, not the browser's", async (context) => {
    const { a, stored } = await createWorld(context, "AI SDK");
    const tab = await a.load();
    await tab.send("pay");
    tab.chat.lastMessage.parts.at(-1).input = { euros: 5000 };
    await tab.approve();
    expect((await stored())[1].parts[1]).toMatchObject({ input: { euros: 5 }, output: "paid" });
  });

  it("denies an approval that the user goes past", async (context) => {
    const { a, b, script, stored } = await createWorld(context, "AI SDK");
    const tab = await a.load();
    await tab.send("pay");
    const stale = await b.load();
    await tab.send("next");
    await stale.approve();
    expect([script.payments, (await stored())[1].parts[1].state]).toEqual([0, "output-denied"]);
    expect(said(await stored())).toEqual(["pay", "next", "Answer 1 to next."]);
  });

  it("regenerates an earlier reply that is named", async (context) => {
    const { a, stored } = await createWorld(context, "AI SDK");
    const tab = await a.load();
    await tab.send("one");
    await tab.send("two");
    await tab.chat.regenerate({ messageId: tab.messages()[1].id });
    expect(said(await stored())).toEqual(["one", "Answer 3 to one."]);
  });
});

it("a browser that got any first part of a reply is brought up to the whole of it", async () => {
  const input = { city: "Oslo" };
  const call = (state, rest) => ({ type: "tool-pay", state, input, ...rest });
  const part = fc.oneof(
    fc.string({ minLength: 1 }).map((text) => ({ type: "text", text, state: "done" })),
    fc.constantFrom(
      { type: "step-start" },
      { type: "reasoning", id: "r", text: "Hm.", state: "done", providerMetadata: { lab: { signature: "s" } } },
      { type: "data-city", data: input },
      { type: "source-url", sourceId: "s", url: "https://example.com" },
      call("input-available"),
      call("output-available", { output: 1, callProviderMetadata: { lab: { item: "i" } } }),
      call("output-error", { type: "dynamic-tool", toolName: "find", errorText: "No." }),
      call("approval-requested", { approval: { requestReason: "Costs money." } }),
      call("output-denied", { approval: { approved: false, reason: "Too dear." } }),
    ),
  );
  const numbered = (one, n) =>
    one.input ? { ...one, toolCallId: `c${n}`, approval: one.approval && { ...one.approval, id: `p${n}` } } : one;

  await fc.assert(
    fc.asyncProperty(fc.array(part, { maxLength: 8 }), fc.nat(), async (some, cut) => {
      const parts = [...some.map(numbered), { type: "text", text: "End.", state: "done" }];
      const all = parts.flatMap(chunksOf);
      const got = all.slice(0, cut % (all.length + 1));
      const stream = ReadableStream.from([
        ...got,
        ...catchUp(parts, got.filter(({ type }) => type === "start-step").length),
      ]);
      const seen = await Array.fromAsync(readUIMessageStream({ stream, terminateOnError: true }));
      expect(seen.at(-1).parts.map((built) => ({ ...built, rawInput: undefined }))).toEqual(parts);
    }),
    { seed: 6, numRuns: 150 },
  );
});
