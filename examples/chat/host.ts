import { createGateway, ToolLoopAgent } from "ai";
import type { Bucket } from "haversack";
import { agentSettings } from "haversack/ai-sdk";
import { admitGuest, type ChatApp, createChatApp, guestOf } from "haversack/chat-app";
import { bashTool } from "haversack/shell";
import { scriptedModel } from "./scripted-model.ts";

const instructions =
  "You help with the user's files. Write documents to files, and link to each by its path, as in [plan](plan.md).";

/** The whole server, on Node and in a Worker alike. */
export function createHost(
  bucket: Bucket,
  env: Record<string, string | undefined>,
  waitUntil?: (work: Promise<unknown>) => void,
): ChatApp {
  const { AI_GATEWAY_API_KEY: apiKey, CHAT_MODEL = "openai/gpt-5-mini" } = env;
  const model = apiKey ? createGateway({ apiKey })(CHAT_MODEL) : scriptedModel;
  const host = createChatApp({
    bucket,
    waitUntil,
    secret: env.HAVERSACK_SECRET,
    // Each browser is a user of its own. Put your own sign-in here.
    signIn: guestOf,
    harness: { tools: ["files", "media", "memory"], extraTools: [bashTool()] },
    agent: (harness) =>
      new ToolLoopAgent({ model, instructions, toolApproval: { bash: "user-approval" }, ...agentSettings(harness) }),
  });
  host.app.put("/api/guest", admitGuest);
  return host;
}
