/** One exchange in each format: a question, two parallel calls, their results and an answer. */
const calls = ["c1", "c2"];
const input = { city: "Oslo" };
const json = JSON.stringify(input);
const question = { role: "user", content: "Weather?" };
const answer = { role: "assistant", content: "Cold." };

export const FORMATS: Record<string, object[]> = {
  "OpenAI chat": [
    question,
    {
      role: "assistant",
      content: null,
      tool_calls: calls.map((id) => ({ id, type: "function", function: { name: "weather", arguments: json } })),
    },
    ...calls.map((id) => ({ role: "tool", tool_call_id: id, content: "-3" })),
    answer,
  ],
  "OpenAI Responses": [
    { type: "message", role: "user", content: [{ type: "input_text", text: "Weather?" }] },
    { type: "reasoning", id: "rs_1", summary: [] },
    ...calls.map((id) => ({ type: "function_call", id: `fc_${id}`, call_id: id, name: "weather", arguments: json })),
    ...calls.map((id) => ({ type: "function_call_output", call_id: id, output: "-3" })),
    { type: "message", role: "assistant", content: [{ type: "output_text", text: "Cold." }] },
  ],
  "OpenAI Agents": [
    question,
    ...calls.map((callId) => ({ type: "function_call", callId, name: "weather", arguments: json })),
    ...calls.map((callId) => ({ type: "function_call_result", callId, output: { type: "text", text: "-3" } })),
    answer,
  ],
  Anthropic: [
    question,
    {
      role: "assistant",
      content: [
        { type: "thinking", thinking: "Look it up.", signature: "s" },
        ...calls.map((id) => ({ type: "tool_use", id, name: "weather", input })),
      ],
    },
    {
      role: "user",
      content: calls.map((id) => ({ type: "tool_result", tool_use_id: id, content: [{ type: "text", text: "-3" }] })),
    },
    answer,
  ],
  "AI SDK model messages": [
    question,
    {
      role: "assistant",
      content: calls.map((toolCallId) => ({ type: "tool-call", toolCallId, toolName: "weather", input })),
    },
    {
      role: "tool",
      content: calls.map((toolCallId) => ({ type: "tool-result", toolCallId, output: { type: "text", value: "-3" } })),
    },
    answer,
  ],
  "AI SDK UI messages": [
    { id: "u1", role: "user", parts: [{ type: "text", text: "Weather?" }] },
    {
      id: "a1",
      role: "assistant",
      parts: [
        { type: "step-start" },
        { type: "tool-weather", toolCallId: "c1", state: "output-available", input, output: "-3" },
        { type: "dynamic-tool", toolName: "weather", toolCallId: "c2", state: "output-error", input, errorText: "-3" },
        { type: "text", text: "Cold." },
      ],
    },
  ],
  "AG-UI": [
    { id: "u1", ...question },
    {
      id: "a1",
      role: "assistant",
      toolCalls: calls.map((id) => ({ id, type: "function", function: { name: "weather", arguments: json } })),
    },
    ...calls.map((toolCallId) => ({ id: `t${toolCallId}`, role: "tool", toolCallId, content: "-3" })),
    { id: "a2", ...answer },
  ],
  "Microsoft Agent Framework": [
    { role: "user", contents: [{ type: "text", text: "Weather?" }] },
    {
      role: "assistant",
      contents: calls.map((id) => ({ type: "function_call", call_id: id, name: "weather", arguments: json })),
    },
    { role: "tool", contents: calls.map((id) => ({ type: "function_result", call_id: id, result: "-3" })) },
    { role: "assistant", contents: [{ type: "text", text: "Cold." }] },
  ].map((message) => ({ type: "message", ...message })),
};
