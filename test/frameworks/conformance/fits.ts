// Only type-checked: the adapters that import nothing from their framework do fit its published types.
import { foldSessionSummary, type SessionStore } from "@anthropic-ai/claude-agent-sdk";
import { type BackendProtocolV2, createDeepAgent } from "deepagents";
import { sessionStore } from "../../../src/agents/claude-agent-sdk/index.ts";
import { agentBackend } from "../../../src/agents/deepagents/index.ts";
import type { Harness } from "../../../src/agents/index.ts";
import { HaversackSaver } from "../../../src/agents/langgraph/index.ts";
import type { User } from "../../../src/contract/store.ts";

declare const harness: Harness;
declare const user: User;

sessionStore(user, foldSessionSummary) satisfies Required<SessionStore>;
agentBackend(harness) satisfies Required<BackendProtocolV2>;
createDeepAgent({ backend: agentBackend(harness), checkpointer: new HaversackSaver(harness) });
