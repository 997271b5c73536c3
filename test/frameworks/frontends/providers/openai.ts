import { createOpenAI } from "@ai-sdk/openai";

/** An output item's events: it is added as `opened`, streams, and is done as `whole`. */
const item = (opened, between, whole) => [
  { type: "response.output_item.added", item: opened },
  ...between.map((event) => ({ item_id: opened.id, ...event })),
  { type: "response.output_item.done", item: { ...opened, ...whole } },
];

function reasoning(n) {
  const part = (summary_index, delta) => [
    { type: "response.reasoning_summary_part.added", summary_index },
    { type: "response.reasoning_summary_text.delta", summary_index, delta },
    { type: "response.reasoning_summary_part.done", summary_index },
  ];
  return item({ type: "reasoning", id: `rs_${n}` }, [...part(0, "Think."), ...part(1, "More.")], {
    encrypted_content: `sealed_${n}`,
  });
}

const message = (n, words) =>
  item(
    { type: "message", id: `msg_${n}`, role: "assistant" },
    words.map((delta) => ({ type: "response.output_text.delta", content_index: 0, delta })),
    { status: "completed" },
  );

const search = (n) =>
  item({ type: "web_search_call", id: `ws_${n}`, status: "in_progress" }, [], {
    status: "completed",
    action: { type: "search", query: "Oslo" },
  });

const call = (n) =>
  item(
    { type: "function_call", id: `fc_${n}`, call_id: `call_${n}`, name: "weather", arguments: "" },
    ['{"city":', '"Oslo"}'].map((delta) => ({ type: "response.function_call_arguments.delta", delta })),
    { arguments: '{"city":"Oslo"}', status: "completed" },
  );

/** The Responses API. With `store`, it keeps the items of each response that it finished. */
export const openai = (store) => ({
  connect(fetch) {
    const provider = createOpenAI({ apiKey: "none", baseURL: "http://127.0.0.1/v1", fetch });
    const tools = { web_search: provider.tools.webSearch({}) };
    return { model: provider("gpt-5"), tools, providerOptions: { openai: { store } } };
  },

  events(n, words, calls) {
    const items = calls ? [reasoning(n), search(n), message(n, words), call(n)] : [reasoning(n), message(n, words)];
    return [
      { type: "response.created", response: { id: `resp_${n}`, created_at: 1, model: "gpt-5" } },
      ...items.flatMap((events, output_index) => events.map((event) => ({ ...event, output_index }))),
      { type: "response.completed", response: { usage: { input_tokens: 1, output_tokens: 1 } } },
    ];
  },

  failure: {
    type: "error",
    sequence_number: 0,
    error: { type: "server_error", code: "server_error", message: "Down." },
  },

  refusal({ input }, responses) {
    const ids = (type) => input.filter((each) => each.type === type).map(({ call_id }) => call_id);
    if (ids("function_call").join() !== ids("function_call_output").join()) return "No tool output found for a call.";
    for (const [index, { id }] of input.entries()) {
      if (!id) continue;
      const [kind, n] = id.split("_");
      if (!responses[n]?.isKept) return `Item with id '${id}' not found.`;
      const next = input[index + 1];
      const isFollowed = next && next.role !== "user" && !next.id?.startsWith("rs_");
      if (kind === "rs" && !isFollowed) return `Item '${id}' was provided without its required following item.`;
      if (kind !== "rs" && !input.some((each) => each.id === `rs_${n}`))
        return `Item '${id}' lacks its reasoning item.`;
    }
  },
});
