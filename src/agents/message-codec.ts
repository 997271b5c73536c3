import type { Codec } from "../contract/history.ts";

/** Images and files may hold bytes, which JSON would mangle. The frameworks take base64 in the same fields. */
function bytesAsBase64(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (original instanceof Blob) throw new Error(`its field "${key}" is a Blob; give its bytes instead`);
  if (original instanceof ArrayBuffer) return Buffer.from(original).toString("base64");
  return original instanceof Uint8Array ? Buffer.from(original).toString("base64") : value;
}

/** JSON, with bytes as base64. */
export const messageCodec = <T>(): Codec<T> => ({
  serialize: (message) => JSON.stringify(message, bytesAsBase64),
  parse: (line) => JSON.parse(line),
});
