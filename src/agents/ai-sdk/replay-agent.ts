import {
  type Agent,
  type AgentStreamParameters,
  convertToModelMessages,
  getToolName,
  isStaticToolUIPart,
  jsonSchema,
  type ModelMessage,
  type Tool,
  type ToolSet,
  toolModelMessageSchema,
  toUIMessageStream,
  type UIMessage,
  type UIMessageChunk,
  type UIMessageStreamOptions,
} from "ai";
import { setBytesAside, withNotesAsText } from "../attachments/ai-sdk.ts";
import { isUIMessage, replayable } from "./replay.ts";

/** The stored output is not given instead, since `toModelOutput` may be there to hide a part of it. */
const OMITTED = { type: "text", value: "The output is left out, because the tool has since changed or gone." } as const;

const GO_ON: ModelMessage = { role: "user", content: "Go on from where your last message ends, without repeating it." };

const BEGIN: ModelMessage = { role: "user", content: "Begin." };

/** A tool's `toModelOutput` may have been written after the outputs that are stored. */
function lenient(tool: Tool): Tool {
  const { toModelOutput } = tool;
  if (!toModelOutput) return tool;
  async function convert(call: Parameters<NonNullable<typeof toModelOutput>>[0]): Promise<unknown> {
    const output = withNotesAsText(Object(await tool.toModelOutput?.(call)));
    const result = { type: "tool-result", toolCallId: call.toolCallId, toolName: "", output };
    toolModelMessageSchema.parse({ role: "tool", content: [result] });
    return output;
  }
  return { ...tool, toModelOutput: (call) => convert(call).catch(() => OMITTED) } as Tool;
}

/** The tools that turn stored outputs into what the model reads, with a stand-in for each that has gone. */
function readersOf(messages: UIMessage[], tools: ToolSet = {}): ToolSet {
  const gone: Tool = { inputSchema: jsonSchema({}), toModelOutput: () => OMITTED };
  const calls = messages.flatMap(({ parts }) => parts.filter(isStaticToolUIPart));
  return Object.fromEntries([
    ...calls.filter((call) => !call.providerExecuted).map((call) => [getToolName(call), gone]),
    ...Object.entries(tools).map(([name, tool]) => [name, lenient(tool)]),
  ]);
}

const countOf = (type: string, { content }: ModelMessage): number =>
  typeof content === "string" ? 0 : content.filter((part) => part.type === type).length;

/**
 * Some models refuse a prompt that ends with their own words, or a call that follows no user's turn. Going on after a
 * stop makes both, since the request for it is no message.
 */
function withUserTurns(prompt: ModelMessage[]): ModelMessage[] {
  return prompt.flatMap((message, at) => {
    if (message.role !== "assistant") return [message];
    const [previous, next] = [prompt[at - 1]?.role ?? "system", prompt[at + 1]?.role ?? "assistant"];
    const calls = countOf("tool-call", message);
    const isOver = calls <= countOf("tool-result", message);
    return [
      ...(calls && previous === "system" ? [BEGIN] : []),
      message,
      ...(isOver && next === "assistant" ? [GO_ON] : []),
    ];
  });
}

async function promptOf(messages: UIMessage[], tools: ToolSet, takesSystem: boolean): Promise<ModelMessage[]> {
  const converted = await convertToModelMessages(messages, { tools: readersOf(messages, tools) });
  const prompt = converted
    .filter(({ content }) => content.length > 0)
    .map(
      (message): ModelMessage => (message.role === "system" && !takesSystem ? { ...message, role: "user" } : message),
    );
  return withUserTurns(prompt);
}

type ReplyOptions<Options, Tools extends ToolSet> = Pick<
  AgentStreamParameters<Options, Tools>,
  "abortSignal" | "onStepStart" | "onToolExecutionStart" | "onStepEnd"
> &
  Pick<UIMessageStreamOptions<UIMessage>, "onError" | "redactToolErrors" | "messageMetadata" | "sendSources"> & {
    messages: readonly unknown[];
    options: Options;
  };

/** As the SDK's `createAgentUIStream`, which would hold stored calls to today's schemas and so fail for ever. */
export async function streamReply<Options, Tools extends ToolSet>(
  agent: Agent<Options, Tools>,
  { messages, onError, redactToolErrors, messageMetadata, sendSources, ...call }: ReplyOptions<Options, Tools>,
): Promise<ReadableStream<UIMessageChunk>> {
  const { tools } = agent;
  const aside = setBytesAside(messages.filter(isUIMessage));
  const originalMessages = await replayable(aside.messages);
  const prompt = await promptOf(originalMessages, tools, Boolean(Object(agent).settings?.allowSystemInMessages));
  const { stream } = await agent.stream({ ...call, prompt: aside.putBack(prompt) });
  return toUIMessageStream({
    stream,
    tools,
    originalMessages,
    onError,
    redactToolErrors,
    messageMetadata,
    sendSources,
  });
}
