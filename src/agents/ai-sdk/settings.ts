import { jsonSchema, type ToolLoopAgentSettings, type ToolSet, tool } from "ai";
import type { Harness } from "../harness.ts";
import type { Run, RunIds } from "../run.ts";

/** The settings of a `ToolLoopAgent` whose calls take their ids as `options`. */
export type AgentSettings = Required<
  Pick<ToolLoopAgentSettings<RunIds, ToolSet>, "tools" | "toolApproval" | "prepareCall">
>;

/** The harnesses whose instructions some agent uses, and the runs that were opened ahead of an agent's call. */
const instructing = new WeakSet<Harness>();
const opened = new WeakMap<RunIds, { harness: Harness; run: Run }>();

/** The harness's tools, working in `run`, or else in the run of the enclosing `withSession`. */
export function agentTools(harness: Harness, run?: Run): ToolSet {
  const tools = harness.tools.map(({ name, description, jsonSchema: schema, call }) => {
    // The schema only describes. `call` checks the input, and words its failures for the model.
    const execute = async (input: unknown): Promise<string> => (await call(run ?? harness.open(), input)).text;
    return [name, tool({ description, inputSchema: jsonSchema(schema), execute })];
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

/**
 * Gives an agent the harness's tools, approvals and instructions. Each call names its session in `options`.
 *
 * @example
 * const agent = new ToolLoopAgent({ model, instructions: "You plan trips.", ...agentSettings(harness) });
 * await agent.generate({ prompt, options: { tenant: "acme", user: "u1", session: "oslo" } });
 */
export function agentSettings(harness: Harness, ownTools: ToolSet = {}): AgentSettings {
  instructing.add(harness);
  const gated = harness.tools.filter(({ needsApproval }) => needsApproval);
  return {
    tools: { ...agentTools(harness), ...ownTools },
    toolApproval: Object.fromEntries(gated.map(({ name }) => [name, "user-approval" as const])),
    async prepareCall({ options, ...call }) {
      const ahead = opened.get(options);
      const run = ahead?.harness === harness ? ahead.run : harness.open(options);
      const instructions = [call.instructions ?? [], await harness.instructions(run)]
        .flat()
        .map((content) => (typeof content === "string" ? { role: "system" as const, content } : content));
      return { ...call, instructions, tools: { ...call.tools, ...agentTools(harness, run), ...ownTools } };
    },
  };
}
