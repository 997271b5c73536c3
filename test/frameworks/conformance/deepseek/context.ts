import { Context } from "@deepseek-ai/cordis";
import Agents from "@deepseek-ai/dsh-agent";
import AgentLoop from "@deepseek-ai/dsh-agent-loop";
import * as observationPolicy from "@deepseek-ai/dsh-fs-observation-policy";
import Llm, { createUserMessage } from "@deepseek-ai/dsh-llm";
import Sessions from "@deepseek-ai/dsh-session";
import SystemPrompt from "@deepseek-ai/dsh-system-prompt";
import Tools from "@deepseek-ai/dsh-tools";
import { ObedientModel } from "./model.ts";

export const agentOptions = { provider: "scripted", model: "obedient" };

/** The real harness, less its storage and its file tools. */
export async function baseContext() {
  const ctx = new Context();
  for (const plugin of [Llm, Sessions, SystemPrompt, Tools, Agents, observationPolicy]) await ctx.plugin(plugin, {});
  await ctx.plugin(AgentLoop, { agents: [] });
  ctx.llm.registerAdapter(["scripted"], new ObedientModel());
  return ctx;
}

/** Runs a turn with these tool calls, and returns what the model was told of each. */
export async function turn(ctx, agent, ...calls: [string, object][]) {
  const from = agent.session.events.length;
  const text = calls.map(([name, args]) => `${name} ${JSON.stringify(args)}`).join("\n") || "Hello";
  agent.followup(createUserMessage({ content: [{ type: "text", text }], source: { kind: "user" } }));
  await agent.whenIdle();
  await ctx.sessions.flush(agent.session);
  return agent.session.events
    .slice(from)
    .filter(({ type }) => type === "tool/result")
    .map(({ data }) => data.error?.code ?? data.message.content[0].content[0].text);
}
