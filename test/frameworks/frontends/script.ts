import { tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import * as z from "zod";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

const CALLS = {
  pay: ["pay", { euros: 5 }],
  work: ["work", {}],
  locate: ["locate", {}],
  save: ["file_access_write", { file_name: "plan.md", content: "Oslo" }],
  note: ["file_memory_write", { file_name: "likes.md", content: "Fjords" }],
  look: ["file_access_read", { file_name: "n.txt" }],
  grow: ["file_access_replace", { file_name: "n.txt", old_string: "10", new_string: "100" }],
};

/**
 * A model that follows a script, and its tools. The user's word picks a tool from `CALLS`; anything else gets a numbered
 * answer, with as many more tokens as the word says if it is a number. For a word in `holds`, the answer stops half-way
 * until `open` is called; so does the tool "work".
 */
export function createScript({ holds = ["slow", "work"], onPrompt = (_prompt) => {} } = {}) {
  const gate = Promise.withResolvers<void>();
  const script = { prompts: [], payments: 0, answers: 0, open: gate.resolve };
  const hold = (word) => holds.includes(word) && gate.promise;

  async function* parts(prompt) {
    const word = prompt.findLast(({ role }) => role === "user").content[0].text;
    const call = prompt.at(-1).role === "user" && CALLS[word];
    if (call) {
      yield { type: "tool-call", toolCallId: crypto.randomUUID(), toolName: call[0], input: JSON.stringify(call[1]) };
    } else {
      const id = crypto.randomUUID();
      yield { type: "text-start", id };
      yield { type: "text-delta", id, delta: `Answer ${++script.answers}` };
      await hold(word);
      if (word === "fail") throw new Error("The model is down.");
      for (const delta of [" to", " ", word, "."]) yield { type: "text-delta", id, delta };
      for (let count = Number(word) || 0; count > 0; count--) {
        await new Promise((wake) => setTimeout(wake, 5));
        yield { type: "text-delta", id, delta: "." };
      }
      yield { type: "text-end", id };
    }
    yield { type: "finish", usage, finishReason: { unified: call ? "tool-calls" : "stop" } };
  }

  const model = new MockLanguageModelV4({
    async doStream({ prompt }) {
      script.prompts.push(prompt);
      await onPrompt(prompt);
      return { stream: ReadableStream.from(parts(prompt)) };
    },
  });

  async function pay() {
    script.payments++;
    return "paid";
  }

  async function work() {
    await hold("work");
    return "worked";
  }

  const tools = {
    pay: tool({ inputSchema: z.object({ euros: z.number() }), execute: pay }),
    work: tool({ inputSchema: z.object({}), execute: work }),
    // It has no `execute`, so it runs in the browser.
    locate: tool({ inputSchema: z.object({}) }),
  };
  return Object.assign(script, { model, tools, pay });
}
