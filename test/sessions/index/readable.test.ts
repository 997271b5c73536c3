import { expect, it } from "vitest";
import { DEFAULT_LIMITS } from "../../../src/contract/limits.ts";
import { parseQuery } from "../../../src/history/text/query.ts";
import { BETWEEN_VALUES, readableOf } from "../../../src/history/text/readable.ts";
import { seeded } from "../../simulation/rig/random.ts";

const random = seeded(7);
const BYTES = Buffer.from(Array.from({ length: 600 }, () => random.between(0, 255))).toString("base64");
const PATH = "/home/ann/projects/Atlas2/packages/server/src/routes/bookings/cancellations/refund_policy_v2";
const valuesOf = (entry) =>
  readableOf(typeof entry === "string" ? entry : JSON.stringify(entry)).text.split(BETWEEN_VALUES);

it.each([
  [
    "an OpenAI call",
    {
      role: "assistant",
      content: null,
      tool_calls: [
        { id: "c", type: "function", function: { name: "pay", arguments: '{"sum": 17.50, "to": ["caf\\u00e9", -3]}' } },
      ],
    },
    ["17.50", "café", "-3"],
  ],
  [
    "its result",
    { role: "tool", tool_call_id: "c", name: "pay", content: '{"ok":true,"id":12345678901234567890}' },
    ["12345678901234567890"],
  ],
  ["a result that only looks like JSON", { role: "tool", tool_call_id: "c", content: "[error] no" }, ["[error] no"]],
  [
    "an OpenAI picture",
    {
      role: "user",
      content: [
        { type: "image_url", image_url: { url: "data:image/png;base64,AAAA", detail: "high" } },
        { type: "text", text: "Hi" },
      ],
    },
    ["Hi"],
  ],
  [
    "a Responses item",
    { type: "function_call_output", call_id: "c", status: "completed", output: { type: "text", text: '{"a":"b"}' } },
    ["b"],
  ],
  [
    "reasoning",
    { type: "reasoning", id: "r", encrypted_content: "abc", summary: [{ type: "summary_text", text: "Hm" }] },
    ["Hm"],
  ],
  [
    "an Anthropic result",
    {
      role: "user",
      content: [
        {
          type: "tool_result",
          tool_use_id: "c",
          content: [
            { type: "text", text: "Seen" },
            { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } },
          ],
        },
      ],
    },
    ["Seen"],
  ],
  [
    "an Anthropic document",
    {
      role: "user",
      content: [{ type: "document", source: { type: "text", media_type: "text/plain", data: "Terms" } }],
    },
    ["Terms"],
  ],
  [
    "a Claude envelope",
    '{"type":"assistant","cwd":"/x","message":{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"Read","input":{"type":"file","id":1.0}}]}}',
    ["file", "1.0"],
  ],
  [
    "an AI SDK result",
    {
      role: "tool",
      content: [
        {
          type: "tool-result",
          toolCallId: "c",
          toolName: "t",
          output: { type: "json", value: { id: "HAT1", type: "direct" } },
        },
      ],
    },
    ["HAT1", "direct"],
  ],
  [
    "a tool's own file",
    { role: "tool", tool_call_id: "c", content: '[{"type":"file","id":"f7","name":"a.md"}]' },
    ["file", "f7", "a.md"],
  ],
  [
    "an attachment's name, and a data part",
    {
      role: "user",
      parts: [
        { type: "step-start" },
        {
          type: "file",
          filename: "plan.pdf",
          mediaType: "application/pdf",
          url: `data:application/pdf;base64,${BYTES}`,
        },
        { type: "data-weather", data: { city: "Oslo" } },
      ],
    },
    ["plan.pdf", "Oslo"],
  ],
  [
    "bytes in a result, beside a long path",
    { role: "tool", tool_call_id: "c", content: `${PATH} ${BYTES}` },
    [`${PATH} `],
  ],
  ["a host's own message", { role: "user", text: "Hi", n: 1 }, ["user", "Hi"]],
  ["a host's own event", { type: "search_result", title: "Hi" }, ["search_result", "Hi"]],
])("reads %s", (_, entry, values) => expect(valuesOf(entry)).toEqual(values));

const hit = (text: string, content: string) =>
  parseQuery({ text }, DEFAULT_LIMITS).findInEntry(JSON.stringify({ role: "user", content }));

it.each([
  ["car cable", true],
  ["cable bus", false],
  ['"car cable"', false],
  ['"cable car" up', true],
  ["“cable  car”", true],
  ['"the cab', true],
  ['5" up', true],
  ['"', true],
])("the query %s matches: %s", (text, matches) =>
  expect(hit(text, 'Take the cable\ncar up 5"') !== undefined).toBe(matches),
);

it("highlights cover every occurrence of the words in the preview, and nothing else", () => {
  const word = () => Array.from({ length: random.between(1, 3) }, () => random.pick(["a", "B", "é", "😀"])).join("");
  for (let round = 0; round < 300; round++) {
    const content = Array.from({ length: random.between(1, 150) }, word).join(" ");
    const words = [word(), word()].map((each) => each.toLowerCase());
    const found = hit(words.join(" "), content);
    expect(found !== undefined).toBe(words.every((each) => content.toLowerCase().includes(each)));
    if (!found) continue;
    const preview = found.preview.toLowerCase();
    const marked = found.highlights.map(({ start, end }) => preview.slice(start, end));
    const rest = found.highlights.map(({ start }, index) =>
      preview.slice(found.highlights[index - 1]?.end ?? 0, start),
    );
    expect(marked.every((piece) => words.some((each) => piece.startsWith(each)))).toBe(true);
    expect(rest.some((piece) => words.some((each) => piece.includes(each)))).toBe(false);
  }
});
