import * as z from "zod";
import type { McpEndpoint } from "../../src/agents/mcp.ts";
import type { ToolContext } from "../../src/agents/tools/tool.ts";
import { scopesAt } from "../../src/auth/access.ts";
import { HaversackError } from "../../src/contract/errors.ts";
import type { Workspace } from "../../src/contract/files.ts";
import type { User } from "../../src/contract/store.ts";
import type { Exchange } from "../exchange.ts";
import { publicError } from "../http/problem.ts";
import { userRoute, workspaceRoute } from "../route.ts";

const mcp = {
  method: "POST",
  path: "/mcp",
  access: "token",
  body: z.unknown().describe("A JSON-RPC message of the Model Context Protocol"),
  bodyLimit: "textBytes",
  answers: { 200: "application/json", 202: null },
} as const;

/** The SDK and the tools load on first use, to keep them out of every other request's start-up. */
async function answer(
  { request, body, trace }: Exchange & { body: unknown },
  endpoint: Omit<McpEndpoint, "report">,
): Promise<Response> {
  const { answerMcp } = await import("../../src/agents/mcp.ts");
  function report(error: unknown): HaversackError {
    trace.error = error;
    return publicError(error);
  }
  return answerMcp(request, body, { ...endpoint, report });
}

function noSession(): never {
  const remedy = 'Send a token with a "session" claim, or use /v1/sessions/{id}/mcp.';
  throw new HaversackError("missing_session", `This call names no session. ${remedy}`);
}

function inSession(user: User, id: string | undefined): ToolContext {
  const session = user.session(id ?? noSession());
  return { user, notes: session.notes, session: () => session, files: async () => session.files };
}

/** A workspace has no notebook or history, and is offered no tool that would use them. */
function inWorkspace(user: User, workspace: Workspace): ToolContext {
  return { user, notes: workspace, session: noSession, files: async () => workspace };
}

const atPlace = workspaceRoute({
  ...mcp,
  summary: "Use the agent tools over MCP",
  handle(call) {
    const { access, user, place, workspace } = call;
    const scopes = scopesAt(access, place);
    if (place.kind === "session") return answer(call, { scopes, open: () => inSession(user, place.name) });
    return answer(call, { scopes, tools: ["files", "links"], open: () => inWorkspace(user, workspace) });
  },
});

const atFixedUrl = userRoute({
  ...mcp,
  summary: "Use the agent tools over MCP, in the session that the token is bound to",
  handle: (call) => answer(call, { scopes: call.access.scopes, open: () => inSession(call.user, call.access.session) }),
});

export const mcpRoutes = [atPlace, atFixedUrl].flat();
