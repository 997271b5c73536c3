import { APICallError, generateText, wrapLanguageModel } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { describe, expect, it } from "vitest";
import { replayFallback } from "../../../../src/agents/ai-sdk/replay-refused.ts";

const signed = { type: "reasoning", text: "Think.", providerOptions: { anthropic: { signature: "s" } } };
const threadWith = (...content) => [
  { role: "user", content: "Hi" },
  { role: "assistant", content: [...content, { type: "text", text: "Hello" }] },
  { role: "user", content: "And?" },
];

describe("replayFallback", () => {
  it.each([
    ["repeats a refused request once", 400, threadWith(signed), 2],
    ["does not repeat one that holds only content", 400, threadWith(), 1],
    ["does not repeat one that meets a limit", 429, threadWith(signed), 1],
    ["does not repeat one that got no answer", undefined, threadWith(signed), 1],
  ])("%s, and passes the error on", async (_, statusCode, messages, requests) => {
    const error = new APICallError({ message: "No.", url: "", requestBodyValues: {}, statusCode });
    const refusing = new MockLanguageModelV4({ doGenerate: () => Promise.reject(error) });
    const model = wrapLanguageModel({ model: refusing, middleware: replayFallback() });
    await expect(generateText({ model, messages, maxRetries: 0 })).rejects.toBe(error);
    expect(refusing.doGenerateCalls).toHaveLength(requests);
  });
});
