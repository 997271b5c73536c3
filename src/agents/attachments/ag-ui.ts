import { type AGUIEvent, EventType, type Message, type RunAgentInput } from "@ag-ui/client";
import { type AttachmentFormat, type Filling, mapItems, type Visit, withField } from "./format.ts";
import { mapText } from "./free-form.ts";

interface Part {
  type: string;
  text?: string;
  source?: { type: string; value: string; mimeType?: string };
  metadata?: { filename?: string };
}

function mapPart(part: Part, visit: Visit): Part[] {
  const { source } = part;
  if (typeof source?.value !== "string" || (source.type !== "data" && source.type !== "url")) return [part];
  const { value, mimeType } = source;
  const isBase64 = source.type === "data" && !value.startsWith("data:");
  const filling = visit({ value, isBase64, contentType: mimeType, name: part.metadata?.filename });
  if (!filling) return [part];
  if ("note" in filling) return [{ type: "text", text: filling.note }];
  const next =
    "url" in filling
      ? { ...source, type: "url", value: filling.url }
      : { ...source, type: "data", value: filling.base64, mimeType: mimeType || filling.contentType };
  return [{ ...part, source: next }, ...(filling.hint ? [{ type: "text", text: filling.hint }] : [])];
}

/** A tool's result is parts, or text that is often JSON. */
function mapContent<T extends { content?: unknown }>(holder: T, isResult: boolean, visit: Visit): T {
  const { content } = holder;
  if (Array.isArray(content))
    return withField(
      holder,
      "content",
      mapItems<Part>(content, (part) => mapPart(part, visit)),
    );
  return isResult && typeof content === "string" ? withField(holder, "content", mapText(content, visit)) : holder;
}

const mapMessage = (message: Message, visit: Visit): Message => mapContent(message, message.role === "tool", visit);

function mapEvent(event: AGUIEvent, visit: Visit): AGUIEvent {
  if (event.type === EventType.TOOL_CALL_RESULT) return mapContent(event, true, visit);
  if (event.type !== EventType.MESSAGES_SNAPSHOT) return event;
  return withField(
    event,
    "messages",
    mapItems(event.messages, (message) => [mapMessage(message, visit)]),
  );
}

/** The event that the agent made this one from holds the same bytes. */
function withoutRaw(changed: AGUIEvent, given: AGUIEvent): AGUIEvent {
  if (changed === given) return given;
  const { rawEvent: _, ...event } = changed;
  return event as AGUIEvent;
}

/** Files lie in the parts of a user's message, and in a tool's result. */
export const agUiAttachments: AttachmentFormat<Message, AGUIEvent> = {
  mapMessage,
  mapEvent: (event, visit) => withoutRaw(mapEvent(event, visit), event),
  restore(event, stored) {
    if (event.type !== EventType.MESSAGES_SNAPSHOT) return event;
    const messages = mapItems(event.messages, (message) => [
      stored.has(message.id) ? ({ ...message, content: stored.get(message.id)?.content } as Message) : message,
    ]);
    return withoutRaw(withField(event, "messages", messages), event);
  },
  kindOf({ type }) {
    if (type === EventType.RUN_ERROR) return "error";
    return /^(TEXT_MESSAGE_(CONTENT|CHUNK)|TOOL_CALL_(START|CHUNK)|REASONING_MESSAGE_C)/.test(type)
      ? "speech"
      : undefined;
  },
};

/**
 * An agent copies its messages three times in a run. So it is given them without their bytes, and `putBack` puts those
 * into the run's input, which is what its middleware and its `run` get.
 */
export function setBytesAside(messages: Message[]): { messages: Message[]; putBack(input: RunAgentInput): void } {
  const aside = new Map<string, Filling>();
  const takeOut: Visit = ({ value, isBase64, contentType = "" }) => {
    if (!isBase64 && !value.startsWith("data:")) return undefined;
    const url = `attachment:${String(aside.size).padStart(32, "0")}/aside`;
    aside.set(url, isBase64 ? { base64: value, text: value, contentType } : { url: value });
    return { url };
  };
  const withBytes = (light: Message[]): Message[] =>
    light.map((each) => mapMessage(each, ({ value }) => aside.get(value)));
  return {
    messages: messages.map((message) => mapMessage(message, takeOut)),
    putBack(input) {
      if (aside.size === 0) return;
      let whole = withBytes(input.messages);
      // A subscriber of the host's may yet replace the messages.
      const set = (light: Message[]): void => {
        whole = withBytes(light);
      };
      Object.defineProperty(input, "messages", { get: () => whole, set, enumerable: true });
    },
  };
}
