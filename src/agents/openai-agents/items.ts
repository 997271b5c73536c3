import type { AgentInputItem } from "@openai/agents-core";
import type { Codec } from "../../contract/history.ts";

/** Images and files may hold bytes, which JSON would mangle. The SDK takes base64 in the same fields. */
function bytesAsBase64(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  return original instanceof Uint8Array ? Buffer.from(original).toString("base64") : value;
}

export const itemCodec: Codec<AgentInputItem> = {
  serialize: (item) => JSON.stringify(item, bytesAsBase64),
  parse: (line) => JSON.parse(line),
};

function sortedFields(_: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Text that is equal for two values exactly when they would be stored alike, whatever their fields' order. */
export const canonical = (value: unknown): string =>
  JSON.stringify(JSON.parse(JSON.stringify(value, bytesAsBase64)), sortedFields);
