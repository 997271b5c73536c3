import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { toBytes } from "../contract/bytes.ts";

/** 128 bits of SHA-256 over a value's JSON, in hexadecimal: an id for what is too long, or too odd, to be one. */
export const digestOf = (value: unknown): string => bytesToHex(sha256(toBytes(JSON.stringify(value)))).slice(0, 32);
