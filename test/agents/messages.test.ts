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

  it("has windows that open on a question, even when call ids repeat", () => {
    const size = exchange.length;
    const twice = [...exchange, ...exchange];
    for (let last = 1; last <= twice.length + 1; last++) {
      const ofLongTurn = [exchange[0], exchange.at(-1)];
      expect(windowOf(twice, last)).toEqual(last < size ? ofLongTurn : last < 2 * size ? exchange : twice);
    }
  });
});

describe("a window", () => {
  const [question, calls, first, second, answer] = FORMATS["OpenAI chat"];

  it("reaches back for the call when nothing else would be left", () => {
    expect(windowOf([question, calls, first, second], 1)).toEqual([question, calls, first, second]);
  });

  it("starts at the next user's turn, not on a call", () => {
    const call = { ...calls, tool_calls: calls.tool_calls.slice(0, 1) };
    expect(windowOf([question, call, first, answer, question, answer], 5)).toEqual([question, answer]);
  });

  it("holds the question and the latest steps of a turn that is too long for it", () => {
    const step = [calls, first, second];
    expect(windowOf([question, ...step, ...step, ...step], 7)).toEqual([question, ...step, ...step]);
  });

  it("keeps instructions just before the question, and a greeting if everything fits", () => {
    const system = { role: "system", content: "Be brief." };
    expect(windowOf([question, answer, system, question, answer], 4)).toEqual([system, question, answer]);
    expect(windowOf([answer, question, answer], 3)).toEqual([answer, question, answer]);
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
    expect(windowOf([question, request, response, answer], 3)).toEqual([question, answer]);
    expect(windowOf([question, request, response], 1)).toEqual([question, request, response]);
  });

  it("is empty for 0 and refuses a size that is not a count", () => {
    expect(windowOf([question], 0)).toEqual([]);
    for (const last of [-1, 1.5, Number.NaN]) expect(() => windowOf([question], last)).toThrow("whole number");
  });

  it("opens on the user's turn and ends with the last message, wherever it is cut", () => {
    const turns = fc.array(fc.nat(4), { minLength: 1 });
    const property = fc.property(turns, fc.integer({ min: 1, max: 20 }), (stepsOfTurns, last) => {
      const messages = stepsOfTurns.flatMap((steps) => [
        question,
        ...Array(steps).fill([calls, first, second]).flat(),
        answer,
      ]);
      const window = windowOf(messages, last);
      expect([window[0], window.at(-1)]).toEqual([question, answer]);
      expect(window.length).toBeLessThanOrEqual(Math.max(last, 2));
    });
    fc.assert(property, { seed: 5, numRuns: 300 });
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
