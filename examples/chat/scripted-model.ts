import { simulateReadableStream } from "ai";
import { MockLanguageModelV4 } from "ai/test";

type Prompt = Parameters<MockLanguageModelV4["doStream"]>[0]["prompt"];
type Stream = Awaited<ReturnType<MockLanguageModelV4["doStream"]>>["stream"];
type StreamPart = Stream extends ReadableStream<infer Part> ? Part : never;

const REPLY =
  "I am a script, not a language model. I have written your message to a file, which you can download above. " +
  "I type slowly so that you can reload the page, or open it on another replica, before I finish.";

function finish(unified: "stop" | "tool-calls"): StreamPart {
  const inputTokens = { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 };
  const usage = { inputTokens, outputTokens: { total: 0, text: 0, reasoning: 0 } };
  return { type: "finish", finishReason: { unified, raw: undefined }, usage };
}

function call(toolName: string, input: object): StreamPart[] {
  const toolCallId = crypto.randomUUID();
  return [{ type: "tool-call", toolCallId, toolName, input: JSON.stringify(input) }, finish("tool-calls")];
}

function nextStep(prompt: Prompt): StreamPart[] {
  const questions = prompt.filter((message) => message.role === "user");
  const file_name = `note-${questions.length}.md`;
  const content = questions
    .at(-1)
    ?.content.flatMap((part) => (part.type === "text" ? part.text : []))
    .join("\n");
  const results = prompt
    .slice(prompt.findLastIndex(({ role }) => role === "user"))
    .filter(({ role }) => role === "tool");
  if (results.length === 0) return call("file_access_write", { file_name, content, overwrite: true });
  if (results.length === 1) return call("file_download_link", { file_name });
  const words = REPLY.split(/(?= )/).map((delta): StreamPart => ({ type: "text-delta", id: "reply", delta }));
  return [{ type: "text-start", id: "reply" }, ...words, { type: "text-end", id: "reply" }, finish("stop")];
}

/** Stands in for a model: it writes the user's message to a file, offers that for download, and says so. */
export const scriptedModel = new MockLanguageModelV4({
  modelId: "scripted",
  doStream: async ({ prompt }) => ({
    stream: simulateReadableStream({ chunks: nextStep(prompt), chunkDelayInMs: 100 }),
  }),
});
