import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { toBytes } from "../contract/bytes.ts";
import type { Id } from "../contract/ids.ts";

// Three segments, a 512-byte path and a host's own prefix must fit a key of 1,024 bytes.
const MAX_SEGMENT_LENGTH = 100;
const HASHED = "~~";

function escapeCharacter(character: string): string {
  if (/[A-Z]/.test(character)) return `!${character.toLowerCase()}`;
  return bytesToHex(toBytes(character)).replace(/../g, "~$&");
}

/**
 * The key segment of an id. It is lower-case ASCII, so stores that fold case or normalise Unicode keep ids apart:
 * `A` becomes `!a`, and any other byte outside `a-z 0-9 _ -` and inner dots becomes `~` and its hex.
 */
export function segmentOf(id: Id): string {
  const segment = id.replace(/^\.|\.$|[^a-z0-9_.-]/gu, escapeCharacter);
  return segment.length <= MAX_SEGMENT_LENGTH ? segment : HASHED + bytesToHex(sha256(toBytes(id)));
}

/** The id behind a segment; undefined when only its hash is left, or when another tool named the folder. */
export function idOfSegment(segment: string): string | undefined {
  if (!/^([a-z0-9_.-]|![a-z]|~[0-9a-f]{2})+$/.test(segment)) return undefined;
  const escaped = segment.replace(/!(.)/g, (_, letter: string) => letter.toUpperCase()).replaceAll("~", "%");
  try {
    return decodeURIComponent(escaped);
  } catch {
    return undefined;
  }
}
