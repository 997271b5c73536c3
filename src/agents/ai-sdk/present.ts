import { createUIMessageStreamResponse, type UIMessage, type UIMessageChunk } from "ai";
import type { ThreadAttachments } from "../attachments/thread.ts";
import type { End, Outcome, Update, Updates } from "../runs/protocol.ts";
import { catchUp, chunksOf } from "./chunks.ts";

const ENDINGS: Record<Outcome, UIMessageChunk> = {
  finished: { type: "finish" },
  stopped: { type: "abort" },
  failed: { type: "error", errorText: "The run was interrupted before it finished." },
};

const isEnding = ({ type }: UIMessageChunk): boolean => type === "finish" || type === "abort" || type === "error";

/** Turns a run's updates into the chunks that one browser needs. */
class Presenter {
  /** The browser's last message. Without one it is resuming, and builds the reply from nothing. */
  readonly #sent: UIMessage | undefined;
  /** Held back until the reply is saved, since a browser takes them as leave to send the next message. */
  readonly #endings: UIMessageChunk[] = [];
  /** Held back until there is something to show, so that a run that says nothing leaves no empty reply in the page. */
  readonly #opening: UIMessageChunk[] = [];
  #isShown = false;
  #replyId: string | undefined;
  #steps: number;

  constructor(sent: UIMessage | undefined) {
    this.#sent = sent;
    this.#steps = sent?.parts.filter(({ type }) => type === "step-start").length ?? 0;
  }

  chunksFor(update: Update<UIMessage, UIMessageChunk, never>): UIMessageChunk[] {
    if (update.type === "end") return this.#end(update);
    const chunks = update.type === "events" ? update.events : this.#replay(update.thread.messages.at(-1));
    return chunks.flatMap((chunk) => this.#pass(chunk));
  }

  #pass(chunk: UIMessageChunk): UIMessageChunk[] {
    if (isEnding(chunk)) this.#endings.push(chunk);
    else this.#opening.push(chunk);
    if (isEnding(chunk) || (!this.#isShown && (chunk.type === "start" || chunk.type === "start-step"))) return [];
    return this.#show();
  }

  #show(): UIMessageChunk[] {
    const chunks = this.#opening.splice(0);
    for (const chunk of chunks) {
      if (chunk.type === "start") this.#replyId ??= chunk.messageId;
      if (chunk.type === "start-step") this.#steps++;
    }
    // The page merges metadata, so the mark of a reply that goes on must be overwritten.
    const unmarks = !this.#isShown && this.#sent?.role === "assistant" && Object(this.#sent.metadata).haversack;
    this.#isShown = true;
    return unmarks ? [...chunks, { type: "message-metadata", messageMetadata: { haversack: null } }] : chunks;
  }

  /** A run that continues a reply streams only the rest of it. */
  #replay(last: UIMessage | undefined): UIMessageChunk[] {
    if (this.#sent || last?.role !== "assistant") return [];
    return [{ type: "start", messageId: last.id, messageMetadata: last.metadata }, ...last.parts.flatMap(chunksOf)];
  }

  #replyIn(messages: UIMessage[]): UIMessage | undefined {
    const known = this.#replyId ?? this.#sent?.id;
    const at = known === undefined ? messages.length - 1 : messages.findLastIndex(({ id }) => id === known);
    return at < 0 ? undefined : messages.slice(at, at + 2).find(({ role }) => role === "assistant");
  }

  #end({ thread, outcome, missed }: End<UIMessage, never>): UIMessageChunk[] {
    const saysSo = this.#endings.some(({ type }) => type === ENDINGS[outcome].type);
    const endings = saysSo ? this.#endings : [ENDINGS[outcome]];
    if (!missed && outcome === "finished") return [...this.#show(), ...endings];
    const reply = this.#replyIn(thread.messages);
    if (!reply) return endings;
    const start: UIMessageChunk = { type: "start", messageId: reply.id, messageMetadata: reply.metadata };
    return [start, ...catchUp(reply.parts, this.#steps), ...endings];
  }
}

/** The answer for `useChat`. `sent` is the last message of the browser's request; a resuming browser has none. */
export function present(
  updates: Updates<UIMessage, UIMessageChunk, never>,
  attachments: ThreadAttachments<UIMessage, UIMessageChunk>,
  sent?: UIMessage,
): Response {
  const presenter = new Presenter(sent);
  const toChunks = new TransformStream<Update<UIMessage, UIMessageChunk, never>, UIMessageChunk>({
    transform(update, browser) {
      for (const chunk of presenter.chunksFor(update)) browser.enqueue(chunk);
    },
  });
  return createUIMessageStreamResponse({ stream: attachments.forPage(updates.pipeThrough(toChunks)) });
}
