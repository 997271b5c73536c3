import { createAnthropic } from "@ai-sdk/anthropic";

const block = (content_block, ...deltas) => [
  { type: "content_block_start", content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", delta })),
  { type: "content_block_stop" },
];

const json = (...pieces) => pieces.map((partial_json) => ({ type: "input_json_delta", partial_json }));

const thinking = (n) =>
  block(
    { type: "thinking", thinking: "" },
    { type: "thinking_delta", thinking: "Think." },
    { type: "signature_delta", signature: `signed_${n}` },
  );

const text = (words) => block({ type: "text", text: "" }, ...words.map((text) => ({ type: "text_delta", text })));

const page = {
  type: "web_search_result",
  url: "http://127.0.0.1/",
  title: "Oslo",
  encrypted_content: "e",
  page_age: null,
};

const search = (n) => [
  block({ type: "server_tool_use", id: `srvtoolu_${n}`, name: "web_search", input: {} }, ...json('{"query":"Oslo"}')),
  block({ type: "web_search_tool_result", tool_use_id: `srvtoolu_${n}`, content: [page] }),
];

const call = (n) =>
  block({ type: "tool_use", id: `toolu_${n}`, name: "weather", input: {} }, ...json('{"city":', '"Oslo"}'));

const setupOf = ({ system, tools }) => JSON.stringify([system, tools]);

function blockRefusal(block, own, next, body, responses) {
  const answers = (blocks = []) => blocks.some(({ tool_use_id }) => tool_use_id === block.id);
  if (block.type === "text" && !block.text.trim()) return "Text content blocks must contain non-whitespace text.";
  if (block.type === "text" && !block.text.isWellFormed()) return "The request body is not valid JSON.";
  if (block.type === "tool_use" && !answers(next?.content)) return "A tool_use has no tool_result after it.";
  if (block.type === "server_tool_use" && !answers(own)) return "A server_tool_use has no result.";
  if (block.type !== "thinking") return;
  if (block === own.at(-1)) return "The final block in an assistant message cannot be thinking.";
  const signed = responses[block.signature.split("_")[1]];
  if (!signed || block.thinking !== "Think.") return "Invalid signature in thinking block.";
  if (setupOf(signed.body) !== setupOf(body)) return "The block is bound to a different conversation.";
}

/** The Messages API, with a model that binds its thinking to the instructions and tools, and takes no prefill. */
export const anthropic = {
  connect(fetch) {
    const provider = createAnthropic({ apiKey: "none", baseURL: "http://127.0.0.1/v1", fetch });
    return { model: provider("claude-opus-5-5"), tools: { web_search: provider.tools.webSearch_20250305({}) } };
  },

  events(n, words, calls) {
    const blocks = calls ? [thinking(n), ...search(n), text(words), call(n)] : [thinking(n), text(words)];
    return [
      {
        type: "message_start",
        message: { id: `msg_${n}`, role: "assistant", content: [], usage: { input_tokens: 1 } },
      },
      ...blocks.flatMap((events, index) => events.map((event) => ({ ...event, index }))),
      { type: "message_delta", delta: { stop_reason: calls ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } },
      { type: "message_stop" },
    ];
  },

  failure: { type: "error", error: { type: "api_error", message: "Down." } },

  refusal(body, responses) {
    const { messages } = body;
    if (messages.at(-1).role !== "user") return "The conversation must end with a user message.";
    if (messages.some(({ content }) => !content.length)) return "All messages must have non-empty content.";
    return messages
      .flatMap(({ content }, at) =>
        content.map((each) => blockRefusal(each, content, messages[at + 1], body, responses)),
      )
      .find(Boolean);
  },
};
