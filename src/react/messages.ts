import { isToolUIPart, type UIMessage } from "ai";

const WAITING = ["approval-requested", "input-available"];

/** A message's content, without the part of each attachment's link that changes whenever it is signed. */
const contentOf = (value: unknown): string =>
  JSON.stringify(value, (_, field) =>
    typeof field === "string" ? field.slice(field.indexOf("#attachment:") + 1) : field,
  );

/** The fresh messages, with each that has not changed as it was, so that the page loads no picture again. */
export function reusing<M extends UIMessage>(shown: M[], fresh: M[]): M[] {
  const byId = new Map(shown.map((message) => [message.id, message]));
  return fresh.map((message) => {
    const known = byId.get(message.id);
    return known && contentOf(known) === contentOf(message) ? known : message;
  });
}

/** The server turns a file's bytes into a link, so files are compared by name. */
const wordsOf = ({ parts }: UIMessage): string =>
  JSON.stringify(parts.map((part) => (part.type === "text" ? part.text : part.type === "file" && part.filename)));

/** An edit has the id of the message that it replaces, so the id alone does not tell. */
export const isAmong = (messages: UIMessage[], sent: UIMessage): boolean =>
  messages.some((message) => message.id === sent.id && wordsOf(message) === wordsOf(sent));

/** Whether the page has answered a call that still waits in the stored reply. */
export function isAheadOf(shown: UIMessage, stored: UIMessage): boolean {
  const waiting = stored.parts.filter(isToolUIPart).filter(({ state }) => WAITING.includes(state));
  return shown.parts
    .filter(isToolUIPart)
    .some(
      ({ toolCallId, state }) => !WAITING.includes(state) && waiting.some((call) => call.toolCallId === toolCallId),
    );
}

/** The ids of the approvals that the user has given or denied in the last message, and the server has not acted on. */
export const answeredIn = (messages: UIMessage[]): string[] =>
  (messages.at(-1)?.parts ?? []).flatMap((part) =>
    isToolUIPart(part) && part.state === "approval-responded" ? part.approval.id : [],
  );
