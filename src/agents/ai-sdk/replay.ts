import { isToolUIPart, safeValidateUIMessages, type UIMessage } from "ai";
import { NO_RESULT } from "../runs/protocol.ts";
import { closeSkipped, type Part } from "./parts.ts";
import { isUnfinished, markUnfinished } from "./replay-marks.ts";

const ROLES: unknown[] = ["system", "user", "assistant"];

/** Whether an entry has the outline of a `UIMessage`. A host may have put anything into the log. */
export function isUIMessage(entry: unknown): entry is UIMessage {
  const { id, role, parts } = Object(entry);
  if (typeof id !== "string" || !ROLES.includes(role) || !Array.isArray(parts)) return false;
  return parts.every((part) => typeof part?.type === "string");
}

/** The SDK's own check of shapes. It is given no schema, since what was stored under an older one is still true. */
const areValid = async (parts: Part[]): Promise<boolean> =>
  (await safeValidateUIMessages({ messages: [{ id: "", role: "assistant", parts }] })).success;

async function validParts(parts: Part[]): Promise<Part[]> {
  if (await areValid(parts)) return parts;
  const verdicts = await Promise.all(parts.map((part) => areValid([part])));
  return parts.filter((_, index) => verdicts[index]);
}

function canBeSent(part: Part, isLastMessage: boolean): boolean {
  if (isUnfinished(part)) return false;
  if (part.type === "text") return part.text.trim() !== "";
  if (part.type === "steering-message")
    return part.parts.length > 0 && part.parts.every((own) => canBeSent(own, false));
  if (part.type === "file" && part.providerReference) return true;
  if (part.type === "file" || part.type === "reasoning-file") return URL.canParse(part.url);
  if (!isToolUIPart(part) || !part.providerExecuted) return true;
  // Only the provider can give its own tools a result.
  return part.state === "input-available" ? isLastMessage : part.errorText !== NO_RESULT.interrupted;
}

const isReasoning = ({ type }: Part): boolean => type === "reasoning" || type === "reasoning-file";
const isOutput = (part: Part): boolean => part.type === "text" || part.type === "file" || isToolUIPart(part);

/** Providers refuse reasoning that led to nothing in its step, and a step that holds nothing but another's notes. */
function withoutLooseEnds(parts: Part[]): Part[] {
  const starts = parts.flatMap(({ type }, index) => (index === 0 || type === "step-start" ? [index] : []));
  return starts.flatMap((start, number) => {
    const step = parts.slice(start, starts[number + 1]);
    const lastOutput = step.findLastIndex(isOutput);
    return step.filter((part, at) => (isReasoning(part) ? at < lastOutput : part.type !== "custom" || lastOutput >= 0));
  });
}

/** A call whose input never parsed has none, but providers want one. */
const withInput = (part: Part): Part =>
  isToolUIPart(part) && part.state === "output-error" && part.input == null && !("rawInput" in part)
    ? { ...part, input: {} }
    : part;

const stateOf = (part: Part): string | undefined => ("state" in part ? part.state : undefined);

async function replayMessage(stored: UIMessage, isLast: boolean): Promise<UIMessage> {
  const valid = (await validParts(stored.parts)).filter((part) => stateOf(part) !== "input-streaming");
  // A stream that just ends counts as finished, and leaves its last part open.
  const marked = { ...stored, parts: valid.map(stateOf).includes("streaming") ? markUnfinished(valid) : valid };
  const sent = (isLast ? marked : closeSkipped(marked)).parts.filter((part) => canBeSent(part, isLast));
  return { ...stored, parts: withoutLooseEnds(sent).map(withInput) };
}

/** A stop can fall between the halves of an emoji, and a request that holds one half is not valid JSON to every API. */
const wellFormed = (_: string, value: unknown): unknown => (typeof value === "string" ? value.toWellFormed() : value);

/** A copy of a stored thread, without what the SDK or a provider would refuse in this turn and in every later one. */
export async function replayable(entries: readonly unknown[]): Promise<UIMessage[]> {
  const stored: UIMessage[] = JSON.parse(JSON.stringify(entries.filter(isUIMessage), wellFormed));
  const messages = await Promise.all(stored.map((message, at) => replayMessage(message, at === stored.length - 1)));
  return messages.filter(({ parts }) => parts.some(({ type }) => type !== "step-start"));
}
