import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { windowOf } from "../../src/agents/index.ts";
import { textOfValue, viewOf } from "../../src/wire/messages.ts";
import { FORMATS } from "./formats.ts";

describe.each(Object.entries(FORMATS))("%s", (_, exchange) => {
  const views = exchange.map(viewOf);

  it("reads as the same exchange", () => {
    expect(views.filter((view) => view.text).map(({ role, text }) => [role, text])).toEqual([
      ["user", "Weather?"],
      ["assistant", "Cold."],
    ]);
    expect(views.flatMap((view) => view.calls).map(({ id, name, input }) => [id, name, textOfValue(input)])).toEqual([
      ["c1", "weather", '{"city":"Oslo"}'],
      ["c2", "weather", '{"city":"Oslo"}'],
    ]);
    expect(views.flatMap((view) => view.results).map(({ id, output }) => [id, textOfValue(output)])).toEqual([
      ["c1", "-3"],
      ["c2", "-3"],
    ]);
  });

  it("has windows that start only at the question, the calls or the answer, even when call ids repeat", () => {
    const size = exchange.length;
    const lengths = [...new Set([1, size - 1, size, size + 1, 2 * size - 1, 2 * size])];
    const twice = [...exchange, ...exchange];
    for (let last = 1; last <= twice.length + 1; last++) {
      expect(windowOf(twice, last)).toEqual(twice.slice(-lengths.findLast((length) => length <= last)));
    }
  });
});

describe("a window", () => {
  const [question, calls, first, second, answer] = FORMATS["OpenAI chat"];

  it("reaches back for the call when nothing else would be left", () => {
    expect(windowOf([question, calls, first, second], 1)).toEqual([calls, first, second]);
  });

  it("leaves out a result whose call was removed, and keeps what came before it", () => {
    expect(windowOf([question, first, answer], 3)).toEqual([question, answer]);
  });

  it("keeps an approval's answer with its request", () => {
    const request = {
      role: "assistant",
      content: [{ type: "tool-approval-request", approvalId: "p", toolCallId: "c" }],
    };
    const response = { role: "tool", content: [{ type: "tool-approval-response", approvalId: "p", approved: true }] };
    expect(windowOf([question, request, response, answer], 2)).toEqual([answer]);
    expect(windowOf([question, request, response], 1)).toEqual([request, response]);
  });

  it("is empty for 0 and refuses a size that is not a count", () => {
    expect(windowOf([question], 0)).toEqual([]);
    for (const last of [-1, 1.5, Number.NaN]) expect(() => windowOf([question], last)).toThrow("whole number");
  });

  it("never holds a result without its call, in any order of messages", () => {
    const id = fc.constantFrom("a", "b", "c");
    const item = fc.record({
      type: fc.constantFrom("function_call", "function_call_output", "reasoning"),
      call_id: id,
    });
    const property = fc.property(fc.array(fc.oneof(item, fc.constant(question))), fc.nat(8), (items, last) => {
      const window = windowOf(items, last);
      for (const [index, { type, call_id }] of window.entries()) {
        if (type !== "function_call_output") continue;
        expect(window.slice(0, index)).toContainEqual({ type: "function_call", call_id });
      }
    });
    fc.assert(property, { seed: 5, numRuns: 500 });
  });
});

describe("viewOf", () => {
  it("names content that has no text", () => {
    const content = [{ type: "text", text: "See" }, { type: "image" }];
    expect(viewOf({ role: "user", content })?.text).toBe("See\n[image]");
  });

  it("keeps reasoning apart from the text", () => {
    expect(viewOf(FORMATS.Anthropic[1])).toMatchObject({ text: "", reasoning: "Look it up." });
  });

  it("is null for what is not a message", () => {
    for (const entry of [null, 1, "text", [], {}, { type: "turn/start" }, { role: "constructor" }, { message: "x" }]) {
      expect(viewOf(entry)).toBeNull();
    }
  });

  it("gives text for messages with fields of any shape", () => {
    const key = fc.constantFrom("type", "text", "content", "parts", "function", "state", "toolCallId", "tool_calls");
    const property = fc.property(fc.dictionary(key, fc.anything({ key })), (fields) => {
      expect(viewOf({ role: "assistant", ...fields })?.text).toBeTypeOf("string");
    });
    fc.assert(property, { seed: 5, numRuns: 500 });
  });
});
