import type { SerializerProtocol } from "@langchain/langgraph-checkpoint";
import { toBytes, toText } from "../../contract/bytes.ts";

/** A serialised value as text: its type, a colon, and then JSON as it is or anything else in base64. */
export type Packed = string;

export async function pack(serde: SerializerProtocol, value: unknown): Promise<Packed> {
  const [type, bytes] = await serde.dumpsTyped(value);
  return `${encodeURIComponent(type)}:${type === "json" ? toText(bytes) : Buffer.from(bytes).toString("base64")}`;
}

export function unpack<T>(serde: SerializerProtocol, packed: Packed): Promise<T> {
  const colon = packed.indexOf(":");
  const [type, text] = [decodeURIComponent(packed.slice(0, colon)), packed.slice(colon + 1)];
  return serde.loadsTyped(type, type === "json" ? toBytes(text) : new Uint8Array(Buffer.from(text, "base64")));
}
