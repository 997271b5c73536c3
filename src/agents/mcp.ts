import { createMcpHandler, McpServer, type StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import type { HaversackError } from "../contract/errors.ts";
import { failure, type Tool, type ToolContext, type ToolResult } from "./tools/tool.ts";
import { instructionsFor, selectTools, type ToolGroup } from "./toolset.ts";

export interface McpEndpoint {
  /** All of them by default. */
  tools?: readonly ToolGroup[];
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

async function callTool(tool: Tool, input: unknown, { open, report }: McpEndpoint): Promise<ToolResult> {
  try {
    const result = await tool.call(open(), input);
    if (result.error) report(result.error);
    return result;
  } catch (error) {
    return failure(report(error));
  }
}

async function serverFor(endpoint: McpEndpoint): Promise<McpServer> {
  const { tools, scopes } = endpoint;
  const instructions = await instructionsFor({ tools, readOnly: !scopes.includes("write") });
  const capabilities = { tools: { listChanged: false } };
  const server = new McpServer({ name: "haversack", version: "1" }, { instructions, capabilities });
  for (const tool of selectTools({ tools }).filter(({ access }) => scopes.includes(access))) {
    const writes = tool.access === "write";
    const annotations = { readOnlyHint: !writes, destructiveHint: writes, openWorldHint: false };
    const config = { description: tool.description, inputSchema: unchecked(tool), annotations };
    server.registerTool(tool.name, config, async (input) => {
      const { text, isError } = await callTool(tool, input, endpoint);
      return { content: [{ type: "text", text }], isError };
    });
  }
  return server;
}

/** Answers one request of stateless streamable HTTP, whose JSON the caller has read. Nothing outlives it. */
export function answerMcp(request: Request, parsedBody: unknown, endpoint: McpEndpoint): Promise<Response> {
  // The tools never change, so a subscription would only hold a connection open.
  return createMcpHandler(() => serverFor(endpoint), { maxSubscriptions: 0 }).fetch(request, { parsedBody });
}
