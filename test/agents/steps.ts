import { setTimeout } from "node:timers/promises";
import { run } from "@openai/agents-core";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents-core/testing";
import { ToolLoopAgent } from "ai";
import { convertArrayToReadableStream, MockLanguageModelV4 } from "ai/test";
import { agentSettings } from "../../src/agents/ai-sdk/index.ts";
import { textOfValue } from "../../src/wire/messages.ts";
import { agentOn } from "./obedient-model.ts";

export const IDS = { tenant: "acme", user: "ann", session: "s1" };

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** An AI SDK model that answers a user with these calls, in one step, and then says nothing. */
export function modelCalling(calls) {
  function reply({ prompt }) {
    const content = (prompt.at(-1).role === "user" ? calls : []).map(([toolName, input], index) => ({
      type: "tool-call",
      toolCallId: `c${index}`,
      toolName,
      input: JSON.stringify(input),
    }));
    return { content, usage, warnings: [], finishReason: { unified: content.length ? "tool-calls" : "stop" } };
  }
  return new MockLanguageModelV4({
    doGenerate: async (call) => reply(call),
    async doStream(call) {
      const { content, finishReason } = reply(call);
      return { stream: convertArrayToReadableStream([...content, { type: "finish", usage, finishReason }]) };
    },
  });
}

export const openAiModelCalling = (calls) =>
  new ScriptedModel([
    calls.map(([name, input], index) => functionCall(name, input, { callId: `c${index}` })),
    [assistantMessage("Done.")],
  ]);

export const sdkAgent = (harness, calls, settings = {}) =>
  new ToolLoopAgent({ model: modelCalling(calls), ...agentSettings(harness), ...settings });

/** A host's callback that lets the later calls start first. */
export const backwards = ({ toolCall }) => setTimeout(Math.max(0, 80 - 10 * toolCall.toolCallId.slice(1)));

const byCall = (results) => results.toSorted((a, b) => a.toolCallId.slice(1) - b.toolCallId.slice(1));

const throughSdk = (method, settings) => async (harness, calls, ids) => {
  const result = await sdkAgent(harness, calls, settings)[method]({ prompt: "Go.", options: ids });
  return byCall((await result.steps)[0].toolResults).map(({ output }) => output);
};

export const outputsOf = ({ newItems }) =>
  newItems
    .filter(({ type }) => type === "tool_call_output_item")
    .toSorted((a, b) => a.rawItem.callId.slice(1) - b.rawItem.callId.slice(1))
    .map(({ output }) => textOfValue(output));

/** Each makes the calls as one step of a model, and gives their results' texts. */
export const ADAPTERS = Object.entries({
  async directly(harness, calls, ids) {
    const current = harness.open(ids);
    const toolNamed = (wanted) => harness.tools.find(({ name }) => name === wanted);
    return Promise.all(calls.map(async ([name, input]) => (await toolNamed(name).call(current, input)).text));
  },
  "by the AI SDK": throughSdk("generate", {}),
  "by the AI SDK, started backwards": throughSdk("generate", { onToolExecutionStart: backwards }),
  "by the AI SDK, streamed and started backwards": throughSdk("stream", { onToolExecutionStart: backwards }),
  "by OpenAI Agents": async (harness, calls, context) =>
    outputsOf(await run(agentOn(harness, openAiModelCalling(calls)), "Go.", { context })),
});
