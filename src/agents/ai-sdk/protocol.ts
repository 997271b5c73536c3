import { createUIMessageStream, type UIMessage, type UIMessageChunk } from "ai";
import { HaversackError, messageOf } from "../../contract/errors.ts";
import { uiAttachments } from "../attachments/ai-sdk.ts";
import type { Protocol } from "../runs/protocol.ts";
import { sameJson } from "../runs/thread/changes.ts";
import { closeInterrupted } from "./parts.ts";
import { isUIMessage } from "./replay.ts";

/** The messages as the SDK itself leaves them after these chunks. */
async function applyChunks(originalMessages: UIMessage[], chunks: readonly UIMessageChunk[]): Promise<UIMessage[]> {
  let result = originalMessages;
  const stream = createUIMessageStream({
    originalMessages,
    execute({ writer }) {
      // The SDK parses the whole input again for each piece, and only the finished input is kept.
      for (const chunk of chunks) if (chunk.type !== "tool-input-delta") writer.write(chunk);
    },
    onEnd({ messages }) {
      result = messages;
    },
  });
  await stream.pipeTo(new WritableStream()).catch((cause: unknown) => {
    throw new HaversackError("invalid_entry", `The agent's stream is not valid: ${messageOf(cause)}`, {}, { cause });
  });
  return result;
}

const MILESTONES = /^tool-(input-(available|error)|output-|approval-)/;

/** A thread is a list of `UIMessage`s, and a run adds one reply or continues the last. */
export const uiMessages: Protocol<UIMessage, UIMessageChunk, never> = {
  attachments: uiAttachments,
  isMessage: isUIMessage,
  userMessage: (id, text) => ({ id, role: "user", parts: [{ type: "text", text }] }),
  isMilestone: ({ type }) => MILESTONES.test(type),
  join(first, second) {
    if (first.type !== "text-delta" && first.type !== "reasoning-delta") return undefined;
    const { delta, ...rest } = second as typeof first;
    return sameJson({ ...first, delta: undefined }, rest) ? { ...first, delta: first.delta + delta } : undefined;
  },
  async fold(thread, chunks) {
    const messages = await applyChunks(thread.messages, chunks);
    const types = new Set(chunks.map(({ type }) => type));
    const whole = types.has("finish") && !types.has("error") && !types.has("abort");
    const last = messages.at(-1);
    if (last?.role !== "assistant") return { messages };
    const reply = whole ? last : closeInterrupted(last);
    const isNew = last.id !== thread.messages.at(-1)?.id;
    const isBlank = isNew && reply.parts.every(({ type }) => type === "step-start");
    return { messages: messages.slice(0, -1).concat(isBlank ? [] : [reply]) };
  },
};
