import { HaversackError } from "../contract/errors.ts";

const BOM = "\ufeff";

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export interface DecodedText {
  bom: string;
  text: string;
}

/** `foreign` is text in an encoding other than UTF-8, and `nul` would be UTF-8 text but for a NUL byte. */
export type Decoded = ({ kind: "text" } & DecodedText) | { kind: "binary" | "foreign" | "nul" };

export const HOLDS_NUL = "holds a NUL byte, so it counts as binary";

export const NOT_UTF8 = "is not UTF-8 text; save it as UTF-8";

const isUtf16 = ([first = 0, second = 0]: Uint8Array): boolean => Math.min(first, second) === 0xfe && first !== second;

/** As for grep, a NUL byte makes a file binary. */
export function decodeText(bytes: Uint8Array): Decoded {
  const hasNul = bytes.includes(0);
  try {
    const text = decoder.decode(bytes);
    if (hasNul) return { kind: "nul" };
    return text.startsWith(BOM) ? { kind: "text", bom: BOM, text: text.slice(1) } : { kind: "text", bom: "", text };
  } catch {
    return { kind: hasNul && !isUtf16(bytes) ? "binary" : "foreign" };
  }
}

export function textOf(path: string, bytes: Uint8Array): DecodedText {
  const decoded = decodeText(bytes);
  if (decoded.kind === "text") return decoded;
  const fault = { binary: "is a binary file, not text", foreign: NOT_UTF8, nul: HOLDS_NUL }[decoded.kind];
  throw new HaversackError("not_text", `"${path}" ${fault}.`, { path });
}

/** Its text lies from `start` to `end`, and its line end from there to `next`. */
export interface Line {
  number: number;
  start: number;
  end: number;
  next: number;
}

/** The one numbering of lines that reads, edits and search share: a line ends with `\n` or `\r\n`. */
export function* lineSpansOf(text: string): Generator<Line> {
  for (let number = 1, start = 0; start < text.length; number++) {
    const newline = text.indexOf("\n", start);
    const next = newline < 0 ? text.length : newline + 1;
    const end = newline < 0 ? next : newline - (text[newline - 1] === "\r" ? 1 : 0);
    yield { number, start, end, next };
    start = next;
  }
}
