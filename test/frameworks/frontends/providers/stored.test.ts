import { tool } from "ai";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import * as z from "zod";
import { createThread, PROVIDERS, WORDS, weather } from "./thread.ts";

const ANSWER = WORDS.join("");

const CHANGED_TOOLS = {
  "a parameter is renamed": { weather: { ...weather, inputSchema: z.object({ town: z.string() }) } },
  "its output's schema changes": { weather: { ...weather, outputSchema: z.object({ kelvin: z.number() }) } },
  "its toModelOutput throws on old outputs": {
    weather: { ...weather, toModelOutput: ({ output }) => ({ type: "text", value: output.kelvin.toFixed() }) },
  },
  "its toModelOutput finds nothing in old outputs": {
    weather: { ...weather, toModelOutput: ({ output }) => ({ type: "text", value: output.summary }) },
  },
  "it is removed": {},
};

const call = { type: "tool-weather", toolCallId: "c1", input: { city: "Oslo" } };
const PARTS = [
  null,
  { type: "step-start" },
  { type: "text", text: "Hi" },
  { type: "text", text: "" },
  { type: "text", text: " \n" },
  { type: "text", text: 5 },
  { type: "text", text: "Hi", providerMetadata: "none" },
  { type: "reasoning", text: "Unsigned." },
  { type: "reasoning", text: "Half", state: "streaming" },
  { type: "text", text: "Half", state: "streaming", providerMetadata: { openai: { itemId: "msg_9" } } },
  { type: "custom", kind: "other.note" },
  { ...call, state: "approval-responded" },
  { type: "data-chart", data: { from: "an older schema" } },
  { type: "file", mediaType: "image/png", url: "not a URL" },
  { type: "steering-message", id: "s", parts: [] },
  { type: "tool-invocation", toolInvocation: { state: "result" } },
  { type: "of-a-later-release" },
  { ...call, state: "input-streaming" },
  { ...call, state: "input-available" },
  { ...call, state: "input-available", providerExecuted: true, type: "tool-web_search" },
  { ...call, state: "approval-requested", approval: { id: "p" } },
  { ...call, state: "approval-responded", approval: { id: "p", approved: true } },
  { ...call, state: "output-available", output: 1, preliminary: true },
  { ...call, state: "output-error", input: undefined, errorText: "Not JSON." },
  { ...call, state: "output-available", output: 1, type: "tool-constructor" },
];
const FOREIGN = [
  null,
  7,
  "text",
  [],
  { step: 1 },
  { role: "user", content: "Hi" },
  { id: "x", role: "tool", parts: [] },
];

describe.each(Object.entries(PROVIDERS))("%s", (_, provider) => {
  async function usedThread() {
    const thread = createThread(provider);
    await thread.send("Weather?");
    return thread;
  }

  it.each(Object.entries(CHANGED_TOOLS))("answers when a tool was called and then %s", async (change, tools) => {
    const thread = await usedThread();
    thread.deploy(tools);
    expect([await thread.send("Hello"), await thread.send("Again")]).toEqual([ANSWER, ANSWER]);
    // What `toModelOutput` might have hidden is not shown in its place.
    expect(thread.lastRequest()).toContain(/toModelOutput|removed/.test(change) ? "is left out" : "celsius");
  });

  it.each([
    [
      "a parameter is renamed",
      (execute) => ({ weather: tool({ inputSchema: z.object({ town: z.string() }), execute }) }),
    ],
    ["the tool is removed", () => ({})],
  ])("goes on, and runs nothing, when %s while a call waits for approval", async (_, toolsWith) => {
    const [thread, execute] = [createThread(provider), vi.fn()];
    thread.deploy({ weather }, { toolApproval: { weather: "user-approval" } });
    await thread.send("Weather?");
    thread.deploy(toolsWith(execute));
    const reply = (await thread.load()).at(-1);
    const waiting = reply.parts.find(({ state }) => state === "approval-requested");
    Object.assign(waiting, { state: "approval-responded", approval: { ...waiting.approval, approved: true } });
    await thread.submit(reply);
    expect(await thread.send("Hello")).toBe(ANSWER);
    expect(execute).not.toHaveBeenCalled();
  });

  it("answers when the provider has let go of earlier responses, or the notebook has changed the instructions", async () => {
    const thread = await usedThread();
    for (const response of thread.api.responses) response.isKept = false;
    await thread.session.notes.write("plan.md", "Oslo");
    expect(await thread.send("Hello")).toBe(ANSWER);
    expect(thread.api.refusals).toHaveLength(provider === PROVIDERS.Google ? 0 : 1);
    for (const kept of ["Weather?", "Cold", "celsius"]) expect(thread.lastRequest()).toContain(kept);
  });

  it("answers when the notebook's descriptions are damaged", async () => {
    const thread = await usedThread();
    await thread.session.notes.write(".descriptions.json", "{torn");
    expect(await thread.send("Hello")).toBe(ANSWER);
  });

  it("answers whatever the log holds, is refused nothing, and leaves the entries there", async () => {
    const message = fc.record({
      role: fc.constantFrom("user", "assistant", "assistant", "system"),
      metadata: fc.jsonValue({ maxDepth: 1 }),
      parts: fc.array(fc.constantFrom(...PARTS), { maxLength: 4 }),
    });
    const entries = fc.array(fc.oneof({ arbitrary: message, weight: 4 }, fc.constantFrom(...FOREIGN)), {
      minLength: 1,
      maxLength: 4,
    });
    const property = fc.asyncProperty(entries, async (entries) => {
      const thread = createThread(provider);
      const named = entries.map((entry, at) => {
        const parts = entry?.parts?.map((part, index) =>
          part?.toolCallId ? { ...part, toolCallId: `c${at}${index}` } : part,
        );
        return entry?.parts ? { id: `m${at}`, ...entry, parts } : entry;
      });
      await thread.session.history().append(named);
      expect([await thread.send("Hello"), thread.api.refusals]).toEqual([ANSWER + ANSWER, []]);
      expect((await thread.session.history().read()).count).toBe(entries.length + 2);
      expect((await thread.load()).at(-1).role).toBe("assistant");
    });
    await fc.assert(property, { seed: 15, numRuns: 100 });
  });
});
