import { sha256 } from "@noble/hashes/sha2.js";
import CRC32 from "crc-32";
import { toBytes } from "../../contract/bytes.ts";

/** 96 bits of SHA-256 over a label and a body, as 16 characters. */
export function shortHash(label: readonly unknown[], body?: Uint8Array): string {
  const hash = sha256.create().update(toBytes(JSON.stringify(label)));
  if (body) hash.update(body);
  return btoa(String.fromCharCode(...hash.digest().subarray(0, 12)));
}

/** CRC-32 as 8 hexadecimal digits. */
export const checksum = (bytes: Uint8Array): string => (CRC32.buf(bytes) >>> 0).toString(16).padStart(8, "0");
