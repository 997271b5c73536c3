import { jsonSchema, type ToolApprovalConfiguration, type ToolLoopAgentSettings, type ToolSet, tool } from "ai";
import type { Harness } from "../harness.ts";
import type { Run, RunIds } from "../run.ts";

/** The settings of a `ToolLoopAgent` whose calls take their ids as `options`. */
export type AgentSettings = Required<
  Pick<ToolLoopAgentSettings<RunIds, ToolSet>, "tools" | "callOptionsSchema" | "prepareCall">
>;

/** The harnesses whose instructions some agent uses, and the runs that were opened ahead of an agent's call. */
const instructing = new WeakSet<Harness>();
const opened = new WeakMap<RunIds, { harness: Harness; run: Run }>();

/** The harness's tools, working in `run`, or else in the run of the enclosing `withSession`. */
export function agentTools(harness: Harness, run?: Run): ToolSet {
  const tools = harness.tools.map(({ name, description, jsonSchema: schema, needsApproval, call }) => {
    // The schema only describes. `call` checks the input, and words its failures for the model.
    const execute = async (input: unknown): Promise<string> => (await call(run ?? harness.open(), input)).text;
    return [name, tool({ description, inputSchema: jsonSchema(schema), needsApproval, execute })];
  });
  return Object.fromEntries(tools);
}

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

/**
 * Gives an agent the harness's tools, approvals and instructions. Each call names its session in `options`.
 *
 * @example
 * const agent = new ToolLoopAgent({ model, instructions: "You plan trips.", ...agentSettings(harness) });
 * await agent.generate({ prompt, options: { tenant: "acme", user: "u1", session: "oslo" } });
 */
export function agentSettings(harness: Harness, ownTools: ToolSet = {}): AgentSettings {
  instructing.add(harness);
  return {
    tools: { ...agentTools(harness), ...ownTools },
    callOptionsSchema: jsonSchema<RunIds>({ type: "object" }),
    async prepareCall({ options, ...call }) {
      const ahead = opened.get(options);
      const run = ahead?.harness === harness ? ahead.run : harness.open(options);
      const instructions = [call.instructions ?? [], await harness.instructions(run)]
        .flat()
        .map((content) => (typeof content === "string" ? { role: "system" as const, content } : content));
      const tools = { ...call.tools, ...agentTools(harness, run), ...ownTools };
      return { ...call, instructions, tools, toolApproval: withGates(harness, call.toolApproval) };
    },
  };
}
