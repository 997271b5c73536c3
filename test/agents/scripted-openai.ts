// Stands where the docs import @openai/agents, which re-exports the core and sets OpenAI as the default provider.
import { setDefaultModelProvider, setTracingDisabled } from "@openai/agents-core";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents-core/testing";

export * from "@openai/agents-core";

const model = new ScriptedModel([
  [functionCall("file_access_write", { file_name: "plan.md", content: "Oslo" }, { callId: "c1" })],
  [assistantMessage("It is in plan.md.")],
]);
setTracingDisabled(true);
setDefaultModelProvider({ getModel: () => model });
