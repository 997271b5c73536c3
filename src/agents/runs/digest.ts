import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { toBytes } from "../../contract/bytes.ts";

/** 32 hexadecimal digits that stand for a JSON value. */
export const digestOf = (value: unknown): string => bytesToHex(sha256(toBytes(JSON.stringify(value)))).slice(0, 32);
