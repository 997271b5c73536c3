import type { AssistantMessage, Message, ToolCall, ToolMessage } from "@ag-ui/client";

/** What some agents answer a call with when the browser is to run it. The real result takes its place. */
const PLACEHOLDER = "Forwarded to client";

type ResultFor = (call: ToolCall, caller: AssistantMessage) => ToolMessage | undefined;

/** Puts a result after each call that has none, where `resultFor` has one. Models reuse call ids across turns. */
export function withResults(messages: readonly Message[], resultFor: ResultFor): Message[] {
  const unclaimed = new Map<string, ToolMessage>();
  const reversed: Message[] = [];
  const superseded = new Set<Message>();
  for (const message of messages.toReversed()) {
    if (message.role === "tool") unclaimed.set(message.toolCallId, message);
    for (const call of message.role === "assistant" ? (message.toolCalls ?? []).toReversed() : []) {
      const stored = unclaimed.get(call.id);
      unclaimed.delete(call.id);
      const result =
        !stored || stored.content === PLACEHOLDER ? resultFor(call, message as AssistantMessage) : undefined;
      if (result) reversed.push(result);
      if (result && stored) superseded.add(stored);
    }
    reversed.push(message);
  }
  return reversed.reverse().filter((message) => !superseded.has(message));
}

/** Gives each call that has no result the text that `contentFor` has for its id, if any. */
export function closeCalls(
  messages: readonly Message[],
  contentFor: (callId: string) => string | undefined,
): Message[] {
  return withResults(messages, ({ id }, caller) => {
    const content = contentFor(id);
    return content === undefined
      ? undefined
      : { id: `${caller.id}-${id}-result`, role: "tool", toolCallId: id, content };
  });
}
