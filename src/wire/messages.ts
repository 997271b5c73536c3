/** No message has more JSON values. Building millions would take a server's whole memory. */
export const MAX_MESSAGE_VALUES = 100_000;

/** Who speaks in a message. */
export type Role = "system" | "user" | "assistant" | "tool";

/** A request for approval counts as a call, and its answer as that call's result. */
export interface ToolCall {
  id: string;
  name: string;
  input: unknown;
}

/** What a tool answered. */
export interface ToolCallResult {
  /** The id of the call that this answers. */
  id: string;
  output: unknown;
}

/** What a stored message says, whichever framework wrote it. */
export interface MessageView {
  role: Role;
  /** Images, files and other content without text appear as their type in brackets. */
  text: string;
  /** Present when the message holds reasoning; empty if that is encrypted. */
  reasoning?: string;
  calls: ToolCall[];
  results: ToolCallResult[];
}

type Fields = Record<string, unknown>;

export const fieldsOf = (value: unknown): Fields =>
  typeof value === "object" && value !== null ? (value as Fields) : {};
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : value == null ? [] : [value]);
const firstText = (...values: unknown[]): string => values.find((value) => typeof value === "string") ?? "";
const joined = (...texts: (string | undefined)[]): string => texts.filter(Boolean).join("\n");

const ROLES = new Map<unknown, Role>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["assistant", "assistant"],
  ["reasoning", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
]);

const APPROVAL = /approval[-_](request|response)$/;
const CALL = /(_call|_use|^tool-call|^program)$/;
const RESULT = /(_result|_call_output|^tool-result|^tool-error|^program_output|^tool_search_output)$/;
const REASONING = /reasoning|thinking/;

const callIdOf = (part: Fields): string =>
  firstText(part.call_id, part.callId, part.toolCallId, part.tool_call_id, part.tool_use_id, part.id);

function callOf(part: Fields): ToolCall {
  // OpenAI chat and AG-UI keep the name and arguments one level down.
  const call = { ...part, ...fieldsOf(part.function ?? part.custom) };
  const name = firstText(call.name, call.toolName, call.tool_name, call.type);
  return { id: callIdOf(part), name, input: call.arguments ?? call.input ?? call.action ?? call.operation };
}

function resultOf(part: Fields): ToolCallResult {
  const output = part.output ?? part.result ?? part.content ?? part.errorText ?? part.error ?? part.exception;
  return { id: callIdOf(part), output };
}

function addApproval(view: MessageParts, part: Fields, isRequest: boolean): void {
  const id = `approval:${firstText(part.approvalId, part.approval_request_id, part.id)}`;
  if (isRequest) view.calls.push({ id, name: "approval", input: part.function_call ?? part.toolCallId ?? part.name });
  else view.results.push({ id, output: (part.approved ?? part.approve) ? "approved" : "denied" });
}

/** An AI SDK `UIMessage` keeps a call and its result in one part. */
function addInvocation(view: MessageParts, part: Fields, type: string): void {
  view.calls.push({ ...callOf(part), name: firstText(part.toolName, type.slice("tool-".length)) });
  if (String(part.state).startsWith("output-")) view.results.push(resultOf(part));
}

function addReasoning(view: MessageParts, part: Fields): void {
  const pieces = [part.text, part.thinking, ...listOf(part.content), ...listOf(part.summary)];
  view.reasoning = joined(view.reasoning, ...pieces.map((piece) => firstText(piece, fieldsOf(piece).text)));
}

/** Adds a part of a message, or a Responses item, which is like a part on its own. False if it is plain content. */
function addAction(view: MessageParts, part: Fields): boolean {
  const type = firstText(part.type);
  if ("toolCallId" in part && "state" in part) addInvocation(view, part, type);
  else if (APPROVAL.test(type)) addApproval(view, part, type.endsWith("request"));
  else if (CALL.test(type)) view.calls.push(callOf(part));
  else if (RESULT.test(type)) view.results.push(resultOf(part));
  else if (REASONING.test(type) || part.role === "reasoning") addReasoning(view, part);
  else return false;
  return true;
}

function textOfPart(value: unknown): string {
  const part = fieldsOf(value);
  const label = typeof part.type === "string" && part.type !== "step-start" ? `[${part.type}]` : "";
  return firstText(value, part.text, part.refusal, part.transcript, label);
}

/** A message whose plain content is still in parts. */
export interface MessageParts extends Omit<MessageView, "text"> {
  /** Absent if the entry has none of the fields in which the known formats keep content. */
  plain?: unknown[];
}

export function partsOf(entry: unknown): MessageParts | null {
  // The Claude Agent SDK logs each message inside an envelope.
  const message = fieldsOf(fieldsOf(entry).role ? entry : (fieldsOf(entry).message ?? entry));
  const role = ROLES.get(fieldsOf(message.role).value ?? message.role);
  const view: MessageParts = { role: role ?? "assistant", calls: [], results: [] };
  if (addAction(view, message)) return view.results.length && !view.calls.length ? { ...view, role: "tool" } : view;
  if (!role) return null;
  if (message.tool_call_id || message.toolCallId) return { ...view, results: [resultOf(message)] };

  const content = message.parts ?? message.contents ?? message.content ?? message.refusal;
  const plain = listOf(content).filter((part) => !addAction(view, fieldsOf(part)));
  const calls = listOf(message.tool_calls ?? message.toolCalls).map((call) => callOf(fieldsOf(call)));
  return {
    ...view,
    ...((content !== undefined || "content" in message) && { plain }),
    calls: view.calls.concat(calls),
  };
}

/**
 * Reads an entry of OpenAI (chat messages, Responses and Agents items), Anthropic, the AI SDK (UI and model messages),
 * AG-UI or Microsoft Agent Framework. Null for anything else; never throws.
 */
export function viewOf(entry: unknown): MessageView | null {
  const parts = partsOf(entry);
  if (!parts) return null;
  const { plain = [], ...view } = parts;
  return { ...view, text: plain.map(textOfPart).filter(Boolean).join("\n") };
}

/** A call's input or a result's output as text, out of the wrappers that frameworks put around plain text. */
export function textOfValue(value: unknown): string {
  const texts = listOf(value).map((item) => {
    const part = fieldsOf(item);
    return part.type === "text" || part.type === "input_text" ? (part.text ?? part.value) : undefined;
  });
  if (texts.length && texts.every((text) => typeof text === "string")) return texts.join("\n");
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
