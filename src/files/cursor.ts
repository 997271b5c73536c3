import { base64url } from "jose";
import { toText } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";

const MAX_CURSOR_LENGTH = 4096;

/** Where a walk over keys stopped. It only ever follows the walk's own prefix, so it can lead nowhere else. */
export interface Position {
  after: string;
  /** The file that a search stopped in, and the line to go on from. */
  file?: string;
  line?: number;
}

export const cursorAt = (position: Position): string => base64url.encode(JSON.stringify(position));

function decode(cursor: string): Position | undefined {
  try {
    return JSON.parse(toText(base64url.decode(cursor)));
  } catch {
    return undefined;
  }
}

export function positionOf(cursor: string | undefined): Position {
  if (cursor === undefined) return { after: "" };
  const position = cursor?.length <= MAX_CURSOR_LENGTH ? decode(cursor) : undefined;
  const { after, line = 1 } = position ?? {};
  const isKey = typeof after === "string" && after.isWellFormed() && !after.includes("\0") && after.length <= 1024;
  if (position && isKey && Number.isSafeInteger(line)) return position;
  throw new HaversackError("invalid_cursor", "The cursor is not one that this call returned. Start again without it.");
}
