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
const joined = (texts: (string | undefined)[]): string => texts.filter(Boolean).join("\n");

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

/** One thing that a message holds. `part` is what it was read from. */
export type Step =
  | { kind: "content"; part: unknown }
  | { kind: "reasoning"; text: string; part: Fields }
  | { kind: "call"; call: ToolCall; part: Fields }
  | { kind: "result"; result: ToolCallResult; part: Fields };

const callStep = (part: Fields, known?: Partial<ToolCall>): Step => ({
  kind: "call",
  call: { ...callOf(part), ...known },
  part,
});

const resultStep = (part: Fields, known?: Partial<ToolCallResult>): Step => ({
  kind: "result",
  result: { ...resultOf(part), ...known },
  part,
});

function approvalStep(part: Fields, isRequest: boolean): Step {
  const id = `approval:${firstText(part.approvalId, part.approval_request_id, part.id)}`;
  if (!isRequest) return resultStep(part, { id, output: (part.approved ?? part.approve) ? "approved" : "denied" });
  return callStep(part, { id, name: "approval", input: part.function_call ?? part.toolCallId ?? part.name });
}

/** An AI SDK `UIMessage` keeps a call and its result in one part. */
function invocationSteps(part: Fields, type: string): Step[] {
  const call = callStep(part, { name: firstText(part.toolName, type.slice("tool-".length)) });
  return String(part.state).startsWith("output-") ? [call, resultStep(part)] : [call];
}

function reasoningStep(part: Fields): Step {
  const pieces = [part.text, part.thinking, ...listOf(part.content), ...listOf(part.summary)];
  return { kind: "reasoning", text: joined(pieces.map((piece) => firstText(piece, fieldsOf(piece).text))), part };
}

/** Reads a part of a message, or a Responses item, which is like a part on its own. Undefined for plain content. */
function actionsIn(part: Fields): Step[] | undefined {
  const type = firstText(part.type);
  if ("toolCallId" in part && "state" in part) return invocationSteps(part, type);
  if (APPROVAL.test(type)) return [approvalStep(part, type.endsWith("request"))];
  if (CALL.test(type)) return [callStep(part)];
  if (RESULT.test(type)) return [resultStep(part)];
  return REASONING.test(type) || part.role === "reasoning" ? [reasoningStep(part)] : undefined;
}

/** OpenAI's older calls have no id, and their results name the function. */
const byFunction = (fields: Fields): { id: string } => ({ id: `function:${firstText(fields.name)}` });

/** All that a message holds, in the order in which it was said. */
export interface MessageSteps {
  role: Role;
  steps: Step[];
  /** False if the entry has none of the fields in which the known formats keep content. */
  hasContent?: boolean;
}

export function stepsOf(entry: unknown): MessageSteps | null {
  // The Claude Agent SDK logs each message inside an envelope.
  const message = fieldsOf(fieldsOf(entry).role ? entry : (fieldsOf(entry).message ?? entry));
  const role = ROLES.get(fieldsOf(message.role).value ?? message.role);
  const actions = actionsIn(message);
  // A harness's own event, such as "reasoning-chunks", keeps its text under other names.
  if (!role && actions?.[0]?.kind === "reasoning" && !actions[0].text && message.type !== "reasoning") return null;
  if (actions) return { role: actions[0]?.kind === "result" ? "tool" : (role ?? "assistant"), steps: actions };
  if (!role) return null;
  if (message.tool_call_id || message.toolCallId) return { role, steps: [resultStep(message)] };
  if (message.role === "function" && message.name) return { role, steps: [resultStep(message, byFunction(message))] };

  const content = message.parts ?? message.contents ?? message.content ?? message.refusal;
  const thought = firstText(message.reasoning_content, message.reasoning);
  const olderCall = fieldsOf(message.function_call);
  const steps: Step[] = [
    ...(thought ? [reasoningStep({ text: thought })] : []),
    ...listOf(content).flatMap((part): Step[] => actionsIn(fieldsOf(part)) ?? [{ kind: "content", part }]),
    ...listOf(message.tool_calls ?? message.toolCalls).map((call) => callStep(fieldsOf(call))),
    ...(olderCall.name ? [callStep(olderCall, byFunction(olderCall))] : []),
  ];
  return { role, steps, hasContent: content !== undefined || "content" in message };
}

/** The text of a part, if it is one that has text. */
export function wordsOfPart(value: unknown): string | undefined {
  const part = fieldsOf(value);
  return [value, part.text, part.refusal, part.transcript].find((text) => typeof text === "string");
}

function textOfPart(value: unknown): string {
  const { type } = fieldsOf(value);
  return wordsOfPart(value) ?? (typeof type === "string" && type !== "step-start" ? `[${type}]` : "");
}

/** A message whose plain content is still in parts. */
export interface MessageParts extends Omit<MessageView, "text"> {
  /** Absent if the entry has none of the fields in which the known formats keep content. */
  plain?: unknown[];
}

export function partsOf(entry: unknown): MessageParts | null {
  const message = stepsOf(entry);
  if (!message) return null;
  const parts: MessageParts = { role: message.role, calls: [], results: [], ...(message.hasContent && { plain: [] }) };
  for (const step of message.steps) {
    if (step.kind === "content") parts.plain?.push(step.part);
    else if (step.kind === "call") parts.calls.push(step.call);
    else if (step.kind === "result") parts.results.push(step.result);
    else parts.reasoning = joined([parts.reasoning, step.text]);
  }
  return parts;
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
