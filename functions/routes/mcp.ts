import * as z from "zod";
import type { McpEndpoint } from "../../src/agents/mcp.ts";
import type { ToolContext } from "../../src/agents/tools/tool.ts";
import { scopesAt } from "../../src/auth/access.ts";
import { HaversackError } from "../../src/contract/errors.ts";
import type { Workspace } from "../../src/contract/files.ts";
import type { User } from "../../src/contract/store.ts";
import type { Exchange } from "../exchange.ts";
import type { ReplyFor } from "../http/answers.ts";
import { isForeign } from "../http/origin.ts";
import { publicError } from "../http/problem.ts";
import { userRoute, workspaceRoute } from "../route.ts";

/** The SDK refuses a message with a JSON-RPC error. The service can refuse it first, with a problem. */
const REFUSED = ["application/json", "application/problem+json"] as const;

const mcp = {
  access: "token",
  body: z.unknown().describe("A JSON-RPC message of the Model Context Protocol"),
  bodyLimit: "textBytes",
  answers: {
    200: ["application/json", "text/event-stream"],
    202: null,
    400: REFUSED,
    404: REFUSED,
    406: REFUSED,
    415: REFUSED,
  },
} as const;

/** The SDK and the tools load on first use, to keep them out of every other request's start-up. */
async function answer(
  call: Exchange & { body: unknown },
  endpoint: Omit<McpEndpoint, "report">,
): Promise<ReplyFor<typeof mcp.answers>> {
  if (isForeign(call.request, call)) {
    throw new HaversackError(
      "forbidden",
      "MCP takes calls from another origin only if HAVERSACK_CORS_ORIGINS lists it.",
    );
  }
  const { request, body, trace } = call;
  const { answerMcp } = await import("../../src/agents/mcp.ts");
  function report(error: unknown): HaversackError {
    trace.error = error;
    return publicError(error);
  }
  // The SDK makes this response, so a test holds it to the declaration, and not the compiler.
  return (await answerMcp(request, body, { ...endpoint, report })) as ReplyFor<typeof mcp.answers>;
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

export const mcpRoutes = [
  workspaceRoute("POST", "/mcp", {
    ...mcp,
    summary: "Use the agent tools over MCP",
    handle(call) {
      const { access, user, workspaceId, workspace } = call;
      const scopes = scopesAt(access, workspaceId);
      if (workspaceId.kind === "session")
        return answer(call, { scopes, open: () => inSession(user, workspaceId.name) });
      return answer(call, { scopes, tools: ["files", "links"], open: () => inWorkspace(user, workspace) });
    },
  }),
  userRoute("POST", "/mcp", {
    ...mcp,
    summary: "Use the agent tools over MCP, in the session that the token is bound to",
    handle: (call) =>
      answer(call, { scopes: call.access.scopes, open: () => inSession(call.user, call.access.session) }),
  }),
].flat();
