import { toBytes } from "../../src/contract/bytes.ts";

/** With its escapes, and as bytes, a piece takes less than a megabyte. */
const PIECE_LENGTH = 64 * 1024;

/** The characters in a value's strings. */
export function textLengthOf(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 0;
  return Object.values(value).reduce((sum: number, inner) => sum + textLengthOf(inner), 0);
}

function* partsOf(value: unknown): Generator<string> {
  if (textLengthOf(value) <= PIECE_LENGTH) return yield JSON.stringify(value) ?? "null";
  if (typeof value === "string") {
    yield '"';
    for (let start = 0, end = 0; start < value.length; start = end) {
      end = start + PIECE_LENGTH;
      if ((value.codePointAt(end - 1) ?? 0) > 0xffff) end++;
      yield JSON.stringify(value.slice(start, end)).slice(1, -1);
    }
    return yield '"';
  }
  const isArray = Array.isArray(value);
  let separator = isArray ? "[" : "{";
  for (const [key, inner] of Object.entries(value as object)) {
    if (inner === undefined && !isArray) continue;
    yield isArray ? separator : `${separator}${JSON.stringify(key)}:`;
    yield* partsOf(inner);
    separator = ",";
  }
  yield isArray ? "]" : "}";
}

/** The bytes of `JSON.stringify(value)` for plain data, piece by piece. Escapes can make the whole six times its text. */
export async function* jsonPieces(value: unknown): AsyncGenerator<Uint8Array> {
  let pending = "";
  for (const part of partsOf(value)) {
    pending += part;
    if (pending.length < PIECE_LENGTH) continue;
    yield toBytes(pending);
    pending = "";
  }
  yield toBytes(pending);
}
