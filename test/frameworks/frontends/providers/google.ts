import { createGoogle } from "@ai-sdk/google";

const chunk = (parts, finishReason = undefined) => ({
  candidates: [{ content: { role: "model", parts }, finishReason }],
  usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
});

const count = (turn, kind) => turn?.parts.filter((part) => part[kind]).length ?? 0;

/** Gemini's `streamGenerateContent`. A signature comes on a call, or else on an empty last part. */
export const google = {
  connect: (fetch) => ({
    model: createGoogle({ apiKey: "none", baseURL: "http://127.0.0.1/v1beta", fetch })("gemini-3-pro-preview"),
  }),

  events(n, words, calls) {
    const last = calls ? { functionCall: { name: "weather", args: { city: "Oslo" } } } : { text: "" };
    return [
      chunk([{ text: "Think.", thought: true }]),
      ...words.map((text) => chunk([{ text }])),
      chunk([{ ...last, thoughtSignature: `signed_${n}` }]),
      chunk([{ text: "" }], "STOP"),
    ];
  },

  failure: { error: { code: 500, message: "Down.", status: "INTERNAL" } },

  refusal({ contents }) {
    if (contents.at(-1).role !== "user") return "Requests ending with a model turn are not supported.";
    for (const [at, turn] of contents.entries()) {
      if (!turn.parts.length) return "contents.parts must not be empty.";
      const call = turn.parts.find(({ functionCall }) => functionCall);
      if (!call) continue;
      if (!call.thoughtSignature) return "Function call is missing a thought_signature.";
      if (contents[at - 1]?.role !== "user") return "A function call must follow a user turn or a function response.";
      if (count(turn, "functionCall") !== count(contents[at + 1], "functionResponse")) return "A call has no response.";
    }
  },
};
