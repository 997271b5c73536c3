import { type Bytes, toBytes, toText } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";
import { concat } from "./streams.ts";

/** Many files in one body: a line of JSON that lists them, with each `content` as its length, and then their bytes. */
export const BUNDLE = "application/vnd.haversack.bundle";

export function toBundle(files: readonly ({ content: Uint8Array } | null)[]): Bytes {
  const index = files.map((file) => file && { ...file, content: file.content.length });
  return concat([toBytes(`${JSON.stringify(index)}\n`), ...files.flatMap((file) => (file ? [file.content] : []))]);
}

export function fromBundle<T extends { content: Uint8Array } | null>(bundle: Uint8Array): T[] {
  let offset = bundle.indexOf(10) + 1;
  try {
    const files = JSON.parse(toText(bundle.subarray(0, offset))).map((file: { content: number } | null) => {
      if (!file) return file;
      offset += file.content >>> 0;
      return { ...file, content: bundle.slice(offset - file.content, offset) };
    });
    if (offset === bundle.length) return files;
  } catch {}
  throw new HaversackError("invalid_request", "The bundle's first line does not describe the bytes that follow it.");
}
