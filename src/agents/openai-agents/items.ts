import { type AgentInputItem, protocol } from "@openai/agents-core";
import type { Codec } from "../../contract/history.ts";
import { messageCodec } from "../message-codec.ts";
import { SHOWN_EARLIER, VIEW } from "../tools/view.ts";

/** A result of the view tool is stored without the picture or the PDF. */
function withoutMedia(item: unknown): unknown {
  const { type, name, output } = Object(item);
  if (type !== "function_call_result" || name !== VIEW || !Array.isArray(output)) return item;
  return { ...Object(item), output: { type: "text", text: `${output[0]?.text} ${SHOWN_EARLIER}` } };
}

const messages = messageCodec<AgentInputItem>();

export const itemCodec: Codec<AgentInputItem> = {
  ...messages,
  serialize: (item) => messages.serialize(withoutMedia(item) as AgentInputItem),
};

/** Whether an entry is of a kind that the runner knows. It throws on any other, in every turn. */
export function isItem(entry: unknown): boolean {
  const { type, role, content } = Object(entry);
  if ((type ?? "message") === "message") return ["system", "user", "assistant"].includes(role) && content != null;
  return protocol.ModelItem.options.some(({ shape }) => shape.type.safeParse(type).success);
}

function sortedFields(_: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Text that is equal for two values exactly when they would be stored alike, whatever their fields' order. */
export const canonical = (value: unknown): string =>
  JSON.stringify(
    JSON.parse(messageCodec().serialize(value), (_, each) => withoutMedia(each)),
    sortedFields,
  );
