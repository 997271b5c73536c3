import { agentOptions, baseContext, turn } from "./context.ts";

export const ctx = await baseContext();

export async function ask(sessionId) {
  const { agent, dispose } = await ctx.agents.create({ sessionId, meta: { cwd: "/work/app" }, agentOptions });
  await turn(ctx, agent, ["write", { file_path: "plan.md", content: "Day 1: fjord" }]);
  await dispose();
}
