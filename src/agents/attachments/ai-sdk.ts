import type { FileUIPart, ModelMessage, UIMessage, UIMessageChunk } from "ai";
import { type AttachmentFormat, mapItems, textOf, type Visit, withField } from "./format.ts";
import { mapValue } from "./free-form.ts";
import { NOTE_START } from "./notes.ts";

type Part = UIMessage["parts"][number];

const isFile = (part: { type: string }): part is FileUIPart =>
  (part.type === "file" || part.type === "reasoning-file") && typeof Object(part).url === "string";

function mapFile(part: FileUIPart, visit: Visit): Part[] {
  const filling = visit({ value: part.url, contentType: part.mediaType, name: part.filename });
  if (!filling) return [part];
  if ("note" in filling) return part.type === "file" ? [{ type: "text", text: filling.note }] : [];
  const file = withField(part, "url", textOf(filling));
  return filling.hint ? [file, { type: "text", text: filling.hint }] : [file];
}

function mapPart(part: Part, visit: Visit): Part[] {
  // The provider has such a file already, and its URL is only for the page.
  if (isFile(part))
    return part.providerReference && !/^(data|attachment):|#attachment:/.test(part.url) ? [part] : mapFile(part, visit);
  return "output" in part ? [withField(part, "output", mapValue(part.output, visit))] : [part];
}

const notesIn = (value: unknown): string[] =>
  (JSON.stringify(value) ?? "").split('"').filter((text) => text.startsWith(NOTE_START));

/** What `toModelOutput` has made of an output with notes, which it took for bytes. */
export function withNotesAsText<Output extends { type: string; value?: unknown }>(output: Output): Output {
  if (output.type !== "content" || !Array.isArray(output.value)) return output;
  const value = output.value.map((part: { type: string }) => {
    const note = part.type === "text" ? undefined : /\[Attachment left out: [^"]*/.exec(JSON.stringify(part))?.[0];
    return note ? { type: "text", text: note } : part;
  });
  return { ...output, value };
}

/** Only a call that ended in an error is converted without the tool's `toModelOutput`. */
function withoutNotedOutput(part: Part): Part[] {
  const notes = "output" in part ? notesIn(part.output) : [];
  if (notes.length === 0) return [part];
  const errorText = `The call succeeded, but its output is not given again. ${notes.join(" ")}`;
  return [{ ...part, state: "output-error", output: undefined, errorText } as unknown as Part];
}

const ASIDE = "aside:";

/**
 * Preparing and converting messages would copy each data URL twice. This takes them out, and `putBack` gives the
 * converted messages their bytes.
 */
export function setBytesAside(messages: UIMessage[]): {
  messages: UIMessage[];
  putBack(prompt: ModelMessage[]): ModelMessage[];
} {
  const aside = new Map<string, object>();
  function takeOut(part: Part): Part {
    const [head, mediaType] = (part.type === "file" && /^data:([^;,]+)[^,]*;base64,/.exec(part.url)) || [];
    if (part.type !== "file" || !head) return part;
    const url = ASIDE + aside.size;
    aside.set(url, { mediaType, data: { type: "data", data: part.url.slice(head.length) } });
    return { ...part, url };
  }
  const withBytes = <T>(part: T): T => ({ ...part, ...aside.get(String(Object(part).data?.url)) });
  return {
    messages: messages.map((message) => ({ ...message, parts: message.parts.map(takeOut) })),
    putBack: (prompt) =>
      prompt.map((message) =>
        Array.isArray(message.content)
          ? ({ ...message, content: message.content.map(withBytes) } as ModelMessage)
          : message,
      ),
  };
}

/** Files lie in file parts, and anywhere in a tool's output. */
export const uiAttachments: AttachmentFormat<UIMessage, UIMessageChunk> = {
  mapMessage: (message, visit) =>
    withField(
      message,
      "parts",
      mapItems(message.parts, (part) => mapPart(part, visit)),
    ),
  mapEvent: (chunk, visit) =>
    isFile(chunk) || chunk.type === "tool-output-available"
      ? ((mapPart(chunk as Part, visit)[0] ?? chunk) as UIMessageChunk)
      : chunk,
  mendNotes: (message) => withField(message, "parts", mapItems(message.parts, withoutNotedOutput)),
  kindOf({ type }) {
    if (type === "start" || type === "start-step") return "opening";
    if (type === "error") return "error";
    return /^(text-|reasoning|tool-input-|file$)/.test(type) ? "speech" : undefined;
  },
};
