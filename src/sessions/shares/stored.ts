import type { Folder } from "../../bucket/scope.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import { HaversackError, unsupportedFormat } from "../../contract/errors.ts";
import type { ShareTerms } from "../../contract/shares.ts";
import { shareKey } from "../../layout/keys.ts";
import { checksum, shortHash } from "../../log/format/digest.ts";
import { memberOf } from "../../wire/json-parts.ts";

const FORMAT = 2;

/** More than the first line can take, whatever the log's name. */
const TERMS_BYTES = 4096;

/** A share's first line: all that a listing or a request for a file needs. */
export interface StoredTerms {
  /** The session's. */
  life: string;
  log: string;
  /** The log's, so that a log which is deleted and written again is another. */
  incarnation: string;
  count: number;
  files: boolean;
  createdAt: number;
  expiresAt?: number;
  /** When the token that made it was issued, if one did. It is revoked with that token. */
  issuedAt?: number;
}

/** A share's second line. It holds none of the thread's text, so a redaction has nothing to remove here. */
export interface StoredContent {
  /** The fingerprints of the shared entries, joined in their order. */
  fingerprints: string;
  /** The ids of the tool calls whose input and result are not shown. */
  privateCalls: string[];
}

export const FINGERPRINT_LENGTH = 16;

/** A message that an edit moves to a branch gets a suffix to its id, and keeps it when it is brought back. */
const BRANCH_SUFFIX = /(~[0-9a-f]{8})+"$/;

export function fingerprintOf(line: string): string {
  const id = line.includes("~") ? memberOf(line, "id") : undefined;
  const plain = id
    ? line.slice(0, id.start) + id.text.replace(BRANCH_SUFFIX, '"') + line.slice(id.start + id.text.length)
    : line;
  return shortHash([], toBytes(plain));
}

export function termsOf({ count, files, createdAt, expiresAt }: StoredTerms): ShareTerms {
  const iso = (time: number): string => new Date(time).toISOString();
  return { count, files, createdAt: iso(createdAt), ...(expiresAt !== undefined && { expiresAt: iso(expiresAt) }) };
}

const checksumOf = (value: object): string => checksum(toBytes(JSON.stringify(value)));
const lineOf = (value: object): string => JSON.stringify({ format: FORMAT, checksum: checksumOf(value), ...value });

export const encodeShare = (terms: StoredTerms, content: StoredContent): Uint8Array =>
  toBytes(`${lineOf(terms)}\n${lineOf(content)}\n`);

function parseLine<T>(id: string, line = ""): T {
  const object = shareKey(id);
  let stored: { format?: number; checksum?: string } | undefined;
  try {
    stored = JSON.parse(line);
  } catch {}
  const { format = 0, checksum: expected, ...value } = stored ?? {};
  if (format > FORMAT) throw unsupportedFormat(object, format, FORMAT);
  if (expected === checksumOf(value)) return value as T;
  throw new HaversackError("damaged", `The object ${object} is not a share. Revoke it, and share again.`, { object });
}

export async function readTerms({ bucket }: Folder, id: string): Promise<StoredTerms | undefined> {
  const object = await bucket.get(shareKey(id), { offset: 0, length: TERMS_BYTES });
  if (!object) return undefined;
  const bytes = await object.bytes();
  return parseLine(id, toText(bytes.subarray(0, bytes.indexOf(10) + 1)));
}

export async function readShare({ bucket }: Folder, id: string): Promise<(StoredTerms & StoredContent) | undefined> {
  const object = await bucket.get(shareKey(id));
  if (!object) return undefined;
  const [terms, content] = toText(await object.bytes()).split("\n");
  return { ...parseLine<StoredTerms>(id, terms), ...parseLine<StoredContent>(id, content) };
}
