import { CallId, LlmAdapter } from "@deepseek-ai/dsh-llm";

/** Takes each line of a prompt as a tool's name and its arguments, calls them in turn, and then says "All done". */
export class ObedientModel extends LlmAdapter {
  resolveModel = async (provider, id) => ({ provider, id, name: id });

  async *stream({ messages }) {
    const asked = messages.findLastIndex(({ source }) => source.kind === "user");
    const made = messages.slice(asked).filter(({ role }) => role === "assistant").length;
    const [, name, args] = /^(\w+) (\{.*)/.exec(messages[asked].content[0].text.split("\n")[made] ?? "") ?? [];
    if (name) {
      const id = CallId(`call-${messages.length}`);
      yield { type: "block-start", index: 0, blockType: "tool-call" };
      yield { type: "tool-call-delta", index: 0, id, name, argumentsDelta: args };
      yield { type: "block-end", index: 0, block: { type: "tool-call", id, name, arguments: args } };
    } else {
      yield { type: "block-start", index: 0, blockType: "text" };
      for (const text of "All done") yield { type: "text-delta", index: 0, text };
      yield { type: "block-end", index: 0, block: { type: "text", text: "All done" } };
    }
    yield { type: "finish", reason: { kind: name ? "tool-calls" : "stop" } };
  }
}
