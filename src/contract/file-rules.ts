import { toBytes } from "./bytes.ts";
import { HaversackError, hasCode } from "./errors.ts";
import type { ByteRange } from "./files.ts";
import { checkInteger } from "./limits.ts";

// What the library and the client must decide alike.

/** Text or bytes as the bytes to store. Anything that would not come back as it was given is refused. */
export function bytesToStore(content: unknown): Uint8Array {
  if (content instanceof Uint8Array) return content;
  if (typeof content === "string" && content.isWellFormed()) return toBytes(content);
  throw new HaversackError("invalid_request", "Content must be well-formed text, or bytes in a Uint8Array.");
}

export function checkRange(range: ByteRange): void {
  if ("suffix" in range) {
    checkInteger("range.suffix", range.suffix ?? Number.NaN, 1);
  } else {
    checkInteger("range.offset", range.offset ?? Number.NaN);
    checkInteger("range.length", range.length, 1);
  }
}

/** Whether the removal of a directory happened, in place of the reason why not. */
export async function falseIfKept(removal: Promise<unknown>): Promise<boolean> {
  try {
    await removal;
    return true;
  } catch (error) {
    if (hasCode(error, "not_found", "not_a_directory", "not_empty")) return false;
    throw error;
  }
}
