// What the example in docs/chat-app.md leaves to the reader.
import { MockLanguageModelV4 } from "ai/test";

export const accountOf = async (request) =>
  request.headers.has("X-User") && { org: "acme", id: request.headers.get("X-User") };

/** It answers a message with its own text. "pay" calls that tool, "fail" fails, and "wait" never ends. */
export const model = new MockLanguageModelV4({
  doStream: async ({ prompt }) => ({ stream: ReadableStream.from(answer(prompt)) }),
});

async function* answer(prompt) {
  const text = prompt.findLast(({ role }) => role === "user").content.findLast(({ type }) => type === "text")?.text;
  const calls = {
    pay: [
      ["pay", {}],
      ["pay", {}],
    ],
    save: [["file_access_write", { file_name: "plan.md", content: "Oslo", overwrite: true }]],
  };
  const made = (prompt.at(-1).role === "user" && calls[text]) || [];
  for (const [toolName, input] of made)
    yield { type: "tool-call", toolCallId: crypto.randomUUID(), toolName, input: JSON.stringify(input) };
  if (!made.length) {
    yield* [
      { type: "text-start", id: "t" },
      { type: "text-delta", id: "t", delta: `Re: ${text}` },
    ];
    if (text === "fail") throw new Error("The model is down.");
    if (text === "wait") await new Promise(() => {});
    yield { type: "text-end", id: "t" };
  }
  const usage = { inputTokens: {}, outputTokens: {} };
  yield { type: "finish", usage, finishReason: { unified: made.length ? "tool-calls" : "stop" } };
}
