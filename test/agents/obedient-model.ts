import { Agent, type Model, type ModelRequest, setTracingDisabled, Usage } from "@openai/agents-core";
import { assistantMessage, functionCall } from "@openai/agents-core/testing";
import type { Harness } from "../../src/agents/index.ts";
import { agentInstructions, agentTools } from "../../src/agents/openai-agents/index.ts";
import { textOfValue, viewOf } from "../../src/wire/messages.ts";

setTracingDisabled(true);

/** A user's message that tells the model which tools to call, in order. */
export const orders = (...calls: [tool: string, input: object | string][]) => JSON.stringify(calls);

/** A scripted model with no state of its own. It makes the calls that `orders` lists, then repeats the last result. */
export function obedientModel(onRequest: (request: ModelRequest) => unknown = () => {}): Model {
  return {
    async getResponse(request) {
      await onRequest(request);
      const views = [...request.input].map((item) => viewOf(item));
      const asked = views.findLastIndex((view) => view?.role === "user");
      const results = views.slice(asked).flatMap((view) => view?.results ?? []);
      const next = JSON.parse(views[asked].text)[results.length];
      const item = next
        ? functionCall(next[0], next[1], { callId: crypto.randomUUID() })
        : assistantMessage(textOfValue(results.at(-1)?.output ?? "Done."));
      return { usage: new Usage(), output: [item] };
    },
    getStreamedResponse() {
      throw new Error("This model does not stream.");
    },
  };
}

export const agentOn = (harness: Harness, model = obedientModel()) =>
  new Agent({
    name: "Clerk",
    model,
    instructions: agentInstructions(harness, "Be brief."),
    tools: agentTools(harness),
  });
