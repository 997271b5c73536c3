import { AIMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { createDeepAgent } from "deepagents";
import { agentBackend } from "../../../src/agents/deepagents/index.ts";
import { createHarness } from "../../../src/agents/index.ts";
import { HaversackSaver } from "../../../src/agents/langgraph/index.ts";

/** A model that goes through the script: `[tool, arguments]` is a call, and a string an answer. */
export function scripted(script: (string | [string, object])[]) {
  const model = fakeModel();
  for (const step of script) {
    // Left to the fake model, ids would repeat from one replica to the next, and replace the earlier messages.
    const id = crypto.randomUUID();
    const calls = typeof step === "string" ? [] : [{ id, name: step[0], args: step[1] }];
    model.respond(new AIMessage({ id, content: calls.length ? "" : step, tool_calls: calls }));
  }
  return model;
}

export function deepAgent(store, script, options = {}) {
  const harness = createHarness({ store });
  const checkpointer = new HaversackSaver(harness);
  return createDeepAgent({ model: scripted(script), backend: agentBackend(harness), checkpointer, ...options });
}

export const say = (content: string) => ({ messages: [{ role: "user", content }] });
