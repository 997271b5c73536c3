import {
  type CallToolResult,
  createMcpHandler,
  McpServer,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import type { HaversackError } from "../contract/errors.ts";
import { DEADLINE_MS } from "../layout/times.ts";
import { lostRace } from "./edits.ts";
import { meet, type Reach } from "./order.ts";
import { failure, type Tool, type ToolContext, type ToolResult } from "./tools/tool.ts";
import { instructionsFor, selectTools, type ToolGroup } from "./toolset.ts";

export interface McpEndpoint {
  /** All of them by default. */
  tools?: readonly ToolGroup[];
  extraTools?: readonly Tool[];
  /** Names the session or the workspace among all that this process serves. */
  place: string;
  /** What the caller may do; tools that need anything else are not offered. */
  scopes: readonly string[];
  /** Runs only for a tool call, so that a caller with no session can still connect and list the tools. */
  open(): ToolContext;
  /** Logs whatever made a call fail, and returns what the caller may be told of it. */
  report(error: unknown): HaversackError;
}

/** Tools check their own input, so that a model gets the same errors here as in any framework. */
function unchecked({ jsonSchema }: Tool): StandardSchemaWithJSON {
  const convert = { input: () => jsonSchema, output: () => jsonSchema };
  return { "~standard": { version: 1, vendor: "haversack", validate: (value) => ({ value }), jsonSchema: convert } };
}

/** The writing calls that are under way. A Worker may drop a request without notice, so each also has an end. */
const writing = new Set<{ place: string; reach: Reach; until: number }>();

/**
 * Requests have no order. A line edit that arrives during another write would wait for it and then find its lines moved,
 * so it is refused. Between replicas, the edit's own condition does that.
 */
async function unlessRaced(tool: Tool, input: unknown, { place, open }: McpEndpoint): Promise<ToolResult> {
  const reach = tool.reach?.(input);
  if (!reach?.writes) return tool.call(open(), input);
  for (const other of writing) {
    if (other.until < Date.now()) writing.delete(other);
    else if (tool.name.endsWith("_replace_lines") && other.place === place && meet(other.reach, reach)) {
      throw lostRace(reach.path);
    }
  }
  const own = { place, reach, until: Date.now() + DEADLINE_MS };
  writing.add(own);
  try {
    return await tool.call(open(), input);
  } finally {
    writing.delete(own);
  }
}

async function callTool(tool: Tool, input: unknown, endpoint: McpEndpoint): Promise<ToolResult> {
  try {
    const result = await unlessRaced(tool, input, endpoint);
    if (result.error) endpoint.report(result.error);
    return result;
  } catch (error) {
    return failure(endpoint.report(error));
  }
}

function contentOf({ text, media }: ToolResult): CallToolResult["content"] {
  if (!media) return [{ type: "text", text }];
  const { base64, mediaType: mimeType, path } = media;
  const uri = `haversack:///${encodeURIComponent(path).replaceAll("%2F", "/")}`;
  return [
    { type: "text", text },
    mimeType.startsWith("image/")
      ? { type: "image", data: base64, mimeType }
      : { type: "resource", resource: { uri, mimeType, blob: base64 } },
  ];
}

async function serverFor(endpoint: McpEndpoint): Promise<McpServer> {
  const { tools, extraTools, scopes } = endpoint;
  const options = { tools, extraTools, readOnly: !scopes.includes("write") };
  const instructions = await instructionsFor(options);
  const capabilities = { tools: { listChanged: false } };
  const server = new McpServer({ name: "haversack", version: "1" }, { instructions, capabilities });
  for (const tool of selectTools(options).filter(({ access }) => scopes.includes(access))) {
    const writes = tool.access === "write";
    const annotations = { readOnlyHint: !writes, destructiveHint: writes, openWorldHint: false };
    const config = { description: tool.description, inputSchema: unchecked(tool), annotations };
    server.registerTool(tool.name, config, async (input) => {
      const result = await callTool(tool, input, endpoint);
      return { content: contentOf(result), isError: result.isError };
    });
  }
  return server;
}

/** Answers one request of stateless streamable HTTP, whose JSON the caller has read. Nothing outlives it. */
export function answerMcp(request: Request, parsedBody: unknown, endpoint: McpEndpoint): Promise<Response> {
  // The tools never change, so a subscription would only hold a connection open.
  return createMcpHandler(() => serverFor(endpoint), { maxSubscriptions: 0 }).fetch(request, { parsedBody });
}
