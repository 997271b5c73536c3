// Only type-checked: `agentSettings` keeps a host's own types.
import { type InferAgentUIMessage, type LanguageModel, Output, ToolLoopAgent, type ToolSet, tool } from "ai";
import { expectTypeOf } from "vitest";
import * as z from "zod";
import { type AgentSettings, agentSettings, createChat } from "../../../src/agents/ai-sdk/index.ts";
import type { Harness } from "../../../src/agents/index.ts";
import "./tool-names.ts";

declare const harness: Harness;
declare const model: LanguageModel;
const options = { tenant: "acme", user: "u1", session: "s1" };

const weather = tool({ inputSchema: z.object({ city: z.string() }), execute: async () => ({ celsius: -3 }) });
const agent = new ToolLoopAgent({
  model,
  ...agentSettings(harness, { weather }),
  toolApproval: { weather: "user-approval", file_access_write: "user-approval" },
});

for (const loaded of (await createChat({ harness, agent }).load(options)).flatMap(({ parts }) => parts)) {
  if (loaded.type !== "tool-weather" || loaded.state !== "output-available") continue;
  expectTypeOf(loaded.output).toEqualTypeOf<{ celsius: number }>();
}

for (const result of (await agent.generate({ prompt: "Hello", options })).staticToolResults) {
  if (result.toolName === "weather") expectTypeOf(result.output).toEqualTypeOf<{ celsius: number }>();
  else expectTypeOf(result.output).toEqualTypeOf<string>();
}

declare const part: InferAgentUIMessage<typeof agent>["parts"][number];
if (part.type === "tool-weather" && part.state === "output-available") {
  expectTypeOf(part.input).toEqualTypeOf<{ city: string }>();
  expectTypeOf(part.output).toEqualTypeOf<{ celsius: number }>();
}
if (part.type === "tool-file_access_read" && part.state === "output-available") {
  expectTypeOf(part.output).toEqualTypeOf<string>();
}

// @ts-expect-error: no tool has this name.
new ToolLoopAgent({ model, ...agentSettings(harness, { weather }), activeTools: ["whether"] });
// @ts-expect-error: a call must name its session.
await agent.generate({ prompt: "Hello" });

// A tool of the host's takes the place of the harness's of that name.
const replaced = agentSettings(harness, { session_list: weather });
expectTypeOf(replaced.tools.session_list).toEqualTypeOf<typeof weather>();

// It fits beside a structured output, a runtime context and a tool's own context.
const billed = tool({
  inputSchema: z.object({}),
  contextSchema: z.object({ account: z.string() }),
  execute: (_, { context }) => context.account,
});
const structured = new ToolLoopAgent({
  model,
  output: Output.object({ schema: z.object({ days: z.number() }) }),
  runtimeContext: { plan: "free" },
  toolsContext: { billed: { account: "a1" } },
  ...agentSettings(harness, { billed }),
});
expectTypeOf((await structured.generate({ prompt: "Hello", options })).output).toEqualTypeOf<{ days: number }>();

// With no tools of its own, and with tools whose names are not known.
createChat({ harness, agent: new ToolLoopAgent({ model, ...agentSettings(harness) }) });
declare const discovered: ToolSet;
createChat({ harness, agent: new ToolLoopAgent({ model, ...agentSettings(harness, discovered) }) });
const untyped: AgentSettings = agentSettings(harness);
createChat({ harness, agent: new ToolLoopAgent({ model, ...untyped }) });
