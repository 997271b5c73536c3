import { ToolLoopAgent, tool } from "ai";
import * as z from "zod";
import { createChatApp } from "../../functions/chat/index.ts";
import { agentSettings } from "../../src/agents/ai-sdk/index.ts";
import { memoryBucket } from "../../src/index.ts";
import { SECRET } from "../support/worker.ts";
import { model } from "./yours.ts";

export const said = (messages) => messages.map(({ parts }) => parts.map(({ text }) => text ?? "").join(""));
export const message = (id, text) => ({ id, role: "user", parts: [{ type: "text", text }] });

/** A chat's server whose users sign in with their name as a bearer token. */
export function createHost(options = {}) {
  const [errors, payments] = [[], []];
  const pay = tool({ inputSchema: z.object({}), execute: async () => payments.push(1) });
  const host = createChatApp({
    bucket: memoryBucket(),
    secret: SECRET,
    signIn: (c) => c.req.header("Authorization") && { tenant: "acme", user: c.req.header("Authorization").slice(7) },
    agent: (harness) =>
      new ToolLoopAgent({ model, toolApproval: { pay: "user-approval" }, ...agentSettings(harness, { pay }) }),
    onError: (error) => errors.push(error),
    ...options,
  });
  async function call(request, body?, { user = "ann", headers = {} } = {}) {
    const [method, path] = request.split(" ");
    const all = { "Content-Type": "application/json", ...(user && { Authorization: `Bearer ${user}` }), ...headers };
    const response = await host.app.request(path, { method, headers: all, body: body && JSON.stringify(body) });
    const text = await response.text();
    return { status: response.status, text, json: () => JSON.parse(text) };
  }
  const post = (messages, more = {}) => call("POST /api/chat", { id: "t1", messages, ...more });
  const session = host.store.user({ tenant: "acme", user: "ann" }).session("t1");
  return {
    ...host,
    call,
    post,
    session,
    errors,
    payments,
    view: async (query = "") => (await call(`GET /api/chat/t1${query}`)).json(),
  };
}
