import { expect, test } from "vitest";
import { selectTools } from "../../src/agents/toolset.ts";
import { withoutPrivateCalls } from "../../src/sessions/shares/private-calls.ts";
import { viewOf } from "../../src/wire/messages.ts";
import { sharingSite } from "./site.ts";

const FORMATS = {
  "OpenAI chat": (name, id, text) => [
    {
      role: "assistant",
      tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify({ text }) } }],
    },
    { role: "tool", tool_call_id: id, content: text },
  ],
  "OpenAI Responses": (name, call_id, text) => [
    { type: "function_call", id: `fc_${call_id}`, call_id, name, arguments: JSON.stringify({ text }) },
    { type: "function_call_output", id: `fo_${call_id}`, call_id, output: text },
  ],
  "OpenAI Agents": (name, callId, text) => [
    { type: "function_call", callId, name, arguments: text, providerData: { arguments: text } },
    { type: "function_call_result", callId, name, output: { type: "text", text } },
  ],
  "Claude Agent SDK": (name, id, text) => [
    { message: { role: "assistant", content: [{ type: "tool_use", id, name: `mcp__hs__${name}`, input: { text } }] } },
    {
      message: { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: text }] },
      toolUseResult: text,
    },
  ],
  "AI SDK UI": (name, toolCallId, text) => [
    {
      role: "assistant",
      parts: [{ type: `tool-${name}`, toolCallId, state: "output-available", input: { text }, output: text }],
    },
  ],
  "AI SDK model": (toolName, toolCallId, text) => [
    { role: "assistant", content: [{ type: "tool-call", toolCallId, toolName, input: { text } }] },
    { role: "tool", content: [{ type: "tool-result", toolCallId, toolName, output: { type: "text", value: text } }] },
  ],
  "AG-UI": (name, id, text) => [
    { id: "m", role: "assistant", toolCalls: [{ id, type: "function", function: { name, arguments: text } }] },
    { id: "r", role: "tool", toolCallId: id, content: text },
  ],
  "Agent Framework": (name, call_id, text) => [
    { role: "assistant", contents: [{ type: "function_call", call_id, name, arguments: text }] },
    { role: "tool", contents: [{ type: "function_result", call_id, result: text, items: [{ text }] }] },
  ],
};

test.each(Object.entries(FORMATS))(
  "in %s, a share hides what the notebook gave and took, and no more",
  async (_, use) => {
    const [hidden, open] = [use("file_memory_read", "c1", "NOTE"), use("weather", "c2", "SUNNY")];
    const asked = { role: "user", content: 'What does "file_memory_read" do?' };
    const { session, shown } = await sharingSite([...hidden, ...open, asked]);
    // One entry a page, so that a result is read without its call.
    const { entries } = await shown(await session.share(), 1);
    expect(JSON.stringify(entries)).not.toContain("NOTE");
    expect(entries.slice(hidden.length)).toEqual([...open, asked]);
    const views = entries.slice(0, hidden.length).map(viewOf);
    expect(views.flatMap((view) => view.calls)).toMatchObject([{ id: "c1", input: "[not shared]" }]);
    expect(views.flatMap((view) => view.results)).toEqual([{ id: "c1", output: "[not shared]" }]);
  },
);

test("every tool of the notebook and of other threads is hidden, and no tool of the workspace", () => {
  const isHidden = ({ name }) =>
    !withoutPrivateCalls(JSON.stringify({ name, input: "TEXT" }), new Set()).includes("TEXT");
  const [hidden, open] = [selectTools({ tools: ["memory", "sessions"] }), selectTools({ tools: ["files", "links"] })];
  expect(hidden.length).toBeGreaterThan(7);
  expect(hidden.filter((tool) => !isHidden(tool))).toEqual([]);
  expect(open.filter(isHidden)).toEqual([]);
});
