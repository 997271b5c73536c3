import { setTimeout } from "node:timers/promises";
import { ToolLoopAgent, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { describe, expect, it, vi } from "vitest";
import * as z from "zod";
import { agentSettings } from "../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../src/agents/index.ts";
import { localStore } from "./stores.ts";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** Calls these tools in one step, and then says nothing. */
const calling = (...names) =>
  new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const calls = prompt.at(-1).role === "user" ? names : [];
      const content = calls.map((toolName) => ({ type: "tool-call", toolCallId: toolName, toolName, input: "{}" }));
      return { content, usage, warnings: [], finishReason: { unified: calls.length ? "tool-calls" : "stop" } };
    },
  });

const toolOf = (execute) => tool({ inputSchema: z.object({}), execute });

describe("a host's own tool", () => {
  it("finds its call's run, after a wait or as a generator, while other sessions run", async () => {
    const harness = createHarness({ store: localStore(), tenant: "acme", user: "ann" });
    const where = () => harness.open().session().id;
    const tools = {
      waits: toolOf(() => setTimeout(5).then(where)),
      yields: toolOf(async function* () {
        yield "working";
        await setTimeout(1);
        yield where();
      }),
    };
    const agent = new ToolLoopAgent({ model: calling("waits", "yields"), ...agentSettings(harness, tools) });
    const outputsIn = async (session) =>
      (await agent.generate({ prompt: "Go.", options: { session } })).steps[0].toolResults.map(({ output }) => output);
    const outputs = await harness.withSession({ session: "other" }, () => Promise.all(["s1", "s2"].map(outputsIn)));
    expect(outputs).toEqual([
      ["s1", "s1"],
      ["s2", "s2"],
    ]);
  });

  it("shares the run's workspace with the harness's tools", async () => {
    const files = vi.fn((run) => run.user.workspace("user", "shared"));
    const harness = createHarness({ store: localStore(), tenant: "acme", user: "ann", files });
    const save = toolOf(async () => (await (await harness.open().files()).write("a.md", "A")).path);
    const agent = new ToolLoopAgent({ model: calling("save", "file_access_ls"), ...agentSettings(harness, { save }) });
    const { steps } = await agent.generate({ prompt: "Go.", options: { session: "s1" } });
    expect(steps[0].toolResults.map(({ toolName }) => toolName)).toEqual(["save", "file_access_ls"]);
    expect(files).toHaveBeenCalledOnce();
  });
});
