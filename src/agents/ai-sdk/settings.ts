import {
  gateway,
  jsonSchema,
  type LanguageModel,
  type Tool,
  type ToolApprovalConfiguration,
  type ToolLoopAgentSettings,
  type ToolSet,
  wrapLanguageModel,
} from "ai";
import type { Harness } from "../harness.ts";
import type { Run, RunIds } from "../run.ts";
import type { ToolName } from "../toolset.ts";
import { replayFallback } from "./replay-refused.ts";
import { agentTools } from "./tools.ts";

export { agentTools };

/** The tools that a harness can offer. Its options decide which of them it does. */
export type HarnessTools = Record<ToolName | "bash", Tool<unknown, string, Record<never, never>>>;

/** The settings of a `ToolLoopAgent` whose calls take their ids as `options`. `Own` is your own tools. */
export interface AgentSettings<Own extends ToolSet = ToolSet> {
  tools: Omit<HarnessTools, keyof Own> & Own;
  callOptionsSchema: NonNullable<ToolLoopAgentSettings<RunIds>["callOptionsSchema"]>;
  /** It keeps the call's type, so that it fits an agent with any output or context. */
  prepareCall<Call extends { options: RunIds }>(call: Call): Omit<Call, "options"> | PromiseLike<Omit<Call, "options">>;
}

/** The harnesses whose instructions some agent uses, and the runs that were opened ahead of an agent's call. */
const instructing = new WeakSet<Harness>();
const opened = new WeakMap<RunIds, { harness: Harness; run: Run }>();

/** The `options` for an agent's call in `run`. Starts on its instructions, which saves the call a round trip. */
export function callOptions(harness: Harness, run: Run): RunIds {
  // A failure comes up again when the agent asks for them.
  if (instructing.has(harness)) harness.instructions(run).catch(() => {});
  opened.set(run.ids, { harness, run });
  return run.ids;
}

type Approvals = ToolApprovalConfiguration<ToolSet, Record<string, unknown>> | undefined;

/** One function for all tools hides their `needsApproval`, so the harness is asked where it gives no verdict. */
function withGates(harness: Harness, own: Approvals): Approvals {
  if (typeof own !== "function") return own;
  return async (call) => {
    const isGated = harness.tools.some(({ name, needsApproval }) => needsApproval && name === call.toolCall.toolName);
    return (await own(call)) ?? (isGated ? "user-approval" : undefined);
  };
}

/** A generator's body runs in the context of whoever asks for its next value, so each of those calls enters the run. */
function iteratedIn(enter: <T>(work: () => T) => T, outputs: AsyncIterable<unknown>): AsyncIterable<unknown> {
  const iterator = outputs[Symbol.asyncIterator]();
  const entered: AsyncIterator<unknown> = {
    next: () => enter(() => iterator.next()),
    return: async (value) => (await enter(() => iterator.return?.(value))) ?? { done: true, value },
  };
  return { [Symbol.asyncIterator]: () => entered };
}

/** The host's tools, made to find `run` by `harness.open()`. */
function runningIn(harness: Harness, run: Run, tools: ToolSet): ToolSet {
  const enter = <T>(work: () => T): T => harness.withRun(run, work);
  const bound = Object.entries(tools).map(([name, own]) => {
    const execute: Tool["execute"] = (input, options) => {
      const output = enter(() => own.execute?.(input, options));
      return Symbol.asyncIterator in Object(output) ? iteratedIn(enter, output) : output;
    };
    return [name, own.execute ? { ...own, execute } : own];
  });
  return Object.fromEntries(bound);
}

function withFallback(model: LanguageModel): LanguageModel {
  const provider = globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway;
  const resolved = typeof model === "string" ? provider.languageModel(model) : model;
  return wrapLanguageModel({ model: resolved, middleware: replayFallback() });
}

type PrepareCall = NonNullable<ToolLoopAgentSettings<RunIds, ToolSet>["prepareCall"]>;

/**
 * Gives an agent the harness's tools, approvals and instructions. Each call names its session in `options`. In your
 * own tools' `execute`, `harness.open()` is that call's run.
 *
 * @example
 * const agent = new ToolLoopAgent({ model, instructions: "You plan trips.", ...agentSettings(harness) });
 * await agent.generate({ prompt, options: { tenant: "acme", user: "u1", session: "oslo" } });
 */
export function agentSettings<Own extends ToolSet = Record<never, never>>(
  harness: Harness,
  ownTools?: Own,
): AgentSettings<Own> {
  instructing.add(harness);
  const prepareCall: PrepareCall = async ({ options, ...call }) => {
    const ahead = opened.get(options);
    const run = ahead?.harness === harness ? ahead.run : harness.open(options);
    const instructions = [call.instructions ?? [], await harness.instructions(run)]
      .flat()
      .map((content) => (typeof content === "string" ? { role: "system" as const, content } : content));
    const tools = runningIn(harness, run, { ...call.tools, ...agentTools(harness, run), ...ownTools });
    const toolApproval = withGates(harness, call.toolApproval);
    return { ...call, model: withFallback(call.model), instructions, tools, toolApproval };
  };
  const settings = {
    tools: { ...agentTools(harness), ...ownTools } as AgentSettings<Own>["tools"],
    callOptionsSchema: jsonSchema<RunIds>({ type: "object" }),
    prepareCall,
  };
  return settings as AgentSettings<Own>;
}
