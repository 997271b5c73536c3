import SandboxPolicy from "@deepseek-ai/dsh-sandbox-policy";
import * as fileTools from "@deepseek-ai/dsh-tool-fs";
import { onTestFinished } from "vitest";
import {
  HaversackFileSystem,
  HaversackPersistence,
  searchTools,
} from "../../../../src/agents/deepseek-harness/index.ts";
import { agentOptions, baseContext, turn } from "./context.ts";

export const CALLER = { tenant: "acme", user: "u1" };

/** One process of the harness on a store. */
export async function replica(store, { sandbox = undefined, ...more } = {}) {
  const ctx = await baseContext();
  const options = { store, ...CALLER, ...more };
  if (sandbox) await ctx.plugin(SandboxPolicy, { mode: sandbox });
  await ctx.plugin(HaversackPersistence, options);
  await ctx.plugin(HaversackFileSystem, options);
  for (const plugin of [fileTools, searchTools]) await ctx.plugin(plugin, {});
  onTestFinished(() => ctx.fiber.dispose());
  const driven = (handle) => ({
    ...handle,
    session: handle.agent.session,
    turn: (...calls) => turn(ctx, handle.agent, ...calls),
  });
  return {
    ctx,
    user: store.user(CALLER),
    start: async (sessionId, meta = {}) =>
      driven(await ctx.agents.create({ sessionId, meta: { cwd: "/work/app", ...meta }, agentOptions })),
    resume: async (resumeSessionId) => driven(await ctx.agents.resume({ resumeSessionId, agentOptions })),
  };
}
