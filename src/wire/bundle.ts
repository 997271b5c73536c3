import { type Bytes, toBytes, toText } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";
import { NEWLINE } from "./jsonl.ts";
import { concat } from "./streams.ts";

/** Many files in one body: a line of JSON that lists them, with each `content` as its length, and then their bytes. */
export const BUNDLE = "application/vnd.haversack.bundle";

export function toBundle(files: readonly ({ content: Uint8Array } | null)[]): Bytes {
  const index = files.map((file) => file && { ...file, content: file.content.length });
  return concat([toBytes(`${JSON.stringify(index)}\n`), ...files.flatMap((file) => (file ? [file.content] : []))]);
}

/** For a bundle that a caller sent, give `check`, which is shown the first line before that is parsed. */
export function fromBundle<T extends { content: Uint8Array } | null>(
  bundle: Uint8Array,
  check?: (index: string) => void,
): T[] {
  let offset = bundle.indexOf(NEWLINE) + 1;
  const index = toText(bundle.subarray(0, offset));
  try {
    check?.(index);
    const files = JSON.parse(index).map((file: { content: number } | null) => {
      if (file === null) return file;
      if (!Number.isInteger(file.content) || file.content < 0) throw new RangeError();
      offset += file.content;
      return { ...file, content: bundle.slice(offset - file.content, offset) };
    });
    if (offset === bundle.length) return files;
  } catch (error) {
    if (error instanceof HaversackError) throw error;
  }
  throw new HaversackError("invalid_request", "The bundle's first line does not describe the bytes that follow it.");
}
