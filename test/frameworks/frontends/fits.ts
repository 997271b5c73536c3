// Only type-checked: the adapters fit the frameworks' own types.
import { HttpAgent } from "@ag-ui/client";
import { type AgentRunner, BuiltInAgent, CopilotRuntime } from "@copilotkit/runtime/v2";
import { type LanguageModel, ToolLoopAgent, tool, type UIMessage } from "ai";
import * as z from "zod";
import { createThreads } from "../../../src/agents/ag-ui/index.ts";
import { agentSettings, createChat } from "../../../src/agents/ai-sdk/index.ts";
import { createRunner } from "../../../src/agents/copilotkit/index.ts";
import type { Harness } from "../../../src/agents/index.ts";

declare const harness: Harness;
declare const model: LanguageModel;

const runner: AgentRunner = createRunner({ harness });
const builtIn = new BuiltInAgent({ model: "openai/gpt-5" });
new CopilotRuntime({ agents: { default: builtIn }, runner });

createThreads({ harness, agent: () => builtIn.clone() });
createThreads({ harness, agent: () => new HttpAgent({ url: "http://127.0.0.1" }) });

const echo = tool({ inputSchema: z.object({ text: z.string() }), execute: ({ text }) => text });
const agent = new ToolLoopAgent({ model, instructions: "Be brief.", ...agentSettings(harness, { echo }) });
await agent.generate({ prompt: "Hello", options: { tenant: "acme", user: "u1", session: "s1" } });

// A chat's messages have the types of the agent's tools, or the host's own type.
const ids = { tenant: "acme", user: "u1", session: "s1" };
for (const part of (await createChat({ harness, agent }).load(ids)).flatMap(({ parts }) => parts)) {
  if (part.type === "tool-echo" && part.state === "output-available") {
    part.input.text satisfies string;
    // @ts-expect-error The output is a string.
    part.output satisfies number;
  }
}

type Own = UIMessage<{ sentAt: number }, { city: string }>;
(await createChat<Own>({ harness, agent }).switchBranch(ids, "m1")).messages satisfies Own[];
const own = createChat<Own>({
  harness,
  agent: ({ messages }) => (messages satisfies Own[]) && new ReadableStream(),
  onTurnEnd: ({ messages, usage }) => (messages[0]?.metadata?.sentAt ?? 0) + usage.totalTokens,
});
(await own.load(ids)) satisfies Own[];
(await createChat({ harness, agent: () => new ReadableStream() }).load(ids)) satisfies UIMessage[];
