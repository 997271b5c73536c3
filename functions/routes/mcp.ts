import * as z from "zod";
import type { McpEndpoint } from "../../src/agents/mcp.ts";
import type { ToolContext } from "../../src/agents/tools/tool.ts";
import { type Access, scopesAt } from "../../src/auth/access.ts";
import { HaversackError } from "../../src/contract/errors.ts";
import type { Workspace } from "../../src/contract/files.ts";
import type { WorkspaceId } from "../../src/contract/links.ts";
import type { User } from "../../src/contract/store.ts";
import type { Exchange } from "../exchange.ts";
import type { ReplyFor } from "../http/answers.ts";
import { isForeign } from "../http/origin.ts";
import { publicError } from "../http/problem.ts";
import { confirmed } from "../http/visitor.ts";
import { SHARES } from "../memory.ts";
import { userRoute, workspaceRoute } from "../route.ts";

/** The SDK refuses a message with a JSON-RPC error. The service can refuse it first, with a problem. */
const REFUSED = ["application/json", "application/problem+json"] as const;

/** For a host whose URL is fixed. It is percent-encoded, as the query's `label` is. */
const LABEL = "Haversack-Label";

const mcp = {
  access: "token",
  confirmsToken: true,
  headers: [LABEL],
  query: z.object({ label: z.string().optional().describe("Tracks the call's changes to files under this label") }),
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

type Call = Exchange & { access: Access; user: User; workspace?: Workspace; query: { label?: string }; body: unknown };

/** A tool that reads a file whole holds its bytes, their text or base64, and the answer. None reads a larger one. */
const COPIES_HELD = 6;
const MOST_READ = 8 * 1024 * 1024;

/** The workspace, with what the tools read whole counted against the limit heldBytes until the request ends. */
function counted({ request }: Call, workspace: Workspace): Workspace {
  const read: Workspace["read"] = async (path, options) => {
    const file = await workspace.read(path, options);
    if (!file || file.range || file.size > MOST_READ) return file;
    await SHARES.get(request)
      ?.hold(COPIES_HELD * file.size)
      .catch((error: unknown) => file.body.cancel().then(() => Promise.reject(error)));
    return file;
  };
  return { ...workspace, read };
}

function labelOf({ request, query }: Call): string | undefined {
  const header = request.headers.get(LABEL);
  if (header === null) return query.label;
  if (query.label !== undefined) throw new HaversackError("invalid_request", `Give ${LABEL} or label, not both.`);
  try {
    return decodeURIComponent(header);
  } catch (cause) {
    throw new HaversackError("invalid_request", `${LABEL} is not percent-encoded UTF-8.`, {}, { cause });
  }
}

function contextOf(call: Call, id: WorkspaceId | undefined): ToolContext {
  const { access, user } = call;
  const label = labelOf(call);
  const workspace = call.workspace ?? user.session(id?.name ?? noSession()).files;
  const session = id?.kind === "session" ? user.session(id.name) : undefined;
  const files = counted(call, label === undefined ? workspace : workspace.track(label));
  return {
    ids: { tenant: access.tenant, user: access.user, session: session?.id, label },
    user,
    // A workspace has no notebook or history, and is offered no tool that would use them.
    notes: session ? counted(call, session.notes) : files,
    session: () => session ?? noSession(),
    files: async () => files,
  };
}

/** The SDK and the tools load on first use, to keep them out of every other request's start-up. */
async function answer(
  call: Call,
  id: WorkspaceId | undefined,
  scopes: readonly string[],
): Promise<ReplyFor<typeof mcp.answers>> {
  if (isForeign(call.request, call)) {
    throw new HaversackError(
      "forbidden",
      "MCP takes calls from another origin only if HAVERSACK_CORS_ORIGINS lists it.",
    );
  }
  const { request, body, trace, access } = call;
  const { answerMcp } = await import("../../src/agents/mcp.ts");
  function report(error: unknown): HaversackError {
    trace.error = error;
    return publicError(error);
  }
  const endpoint: McpEndpoint = {
    tools: id && id.kind !== "session" ? ["files", "media", "links"] : undefined,
    extraTools: call.mcpTools,
    place: JSON.stringify([access.tenant, id?.kind === "tenant" ? null : access.user, id?.kind, id?.name]),
    scopes,
    open: () => contextOf(call, id),
    report,
  };
  const answering = confirmed(answerMcp(request, body, endpoint), call.confirmCredential).catch((error: unknown) => {
    if (publicError(error).status < 500) throw error;
    // It is not known whether the token is revoked. So the call gets no data, and fails as a tool's does.
    return answerMcp(request, body, { ...endpoint, open: () => rethrow(error) });
  });
  // The SDK makes this response, so a test holds it to the declaration, and not the compiler.
  return (await answering) as ReplyFor<typeof mcp.answers>;
}

function rethrow(error: unknown): never {
  throw error;
}

function noSession(): never {
  const remedy = 'Send a token with a "session" claim, or use /v1/sessions/{id}/mcp.';
  throw new HaversackError("missing_session", `This call names no session. ${remedy}`);
}

export const mcpRoutes = [
  workspaceRoute("POST", "/mcp", {
    ...mcp,
    summary: "Use the agent tools over MCP",
    handle: (call) => answer(call, call.workspaceId, scopesAt(call.access, call.workspaceId)),
  }),
  userRoute("POST", "/mcp", {
    ...mcp,
    summary: "Use the agent tools over MCP, in the session that the token is bound to",
    handle(call) {
      const { session: name, scopes } = call.access;
      return answer(call, name === undefined ? undefined : { kind: "session", name }, scopes);
    },
  }),
].flat();
