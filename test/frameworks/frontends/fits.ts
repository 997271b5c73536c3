// Only type-checked: the adapters fit the frameworks' own types.
import { HttpAgent } from "@ag-ui/client";
import { type AgentRunner, BuiltInAgent, CopilotRuntime } from "@copilotkit/runtime/v2";
import { type LanguageModel, ToolLoopAgent, tool } from "ai";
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
createChat({ harness, agent });
