import { lookup } from "mrmime";
import { HaversackError } from "../contract/errors.ts";
import { JSONL } from "../wire/headers.ts";

/** Source files that the registry of types lacks, or takes for something else: `.ts` is a video there. */
const SOURCE = /\.([cm]?tsx?|py|rb|go|rs|java|kt|swift|c|cc|cpp|h|hpp|cs|php|sh|sql|diff|patch|env)$/i;

const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+( *;[ -~]*)?$/;

export function contentTypeOf(path: string): string {
  if (SOURCE.test(path)) return "text/plain";
  const extension = /\.([^./]+)$/.exec(path)?.[1] ?? "";
  if (/^(jsonl|ndjson)$/i.test(extension)) return JSONL;
  const type = lookup(extension);
  return typeof type === "string" ? type : "application/octet-stream";
}

/** The type to store a file with. It will go into headers, so it is checked here. */
export function chooseContentType(path: string, given: string | undefined): string {
  if (!given) return contentTypeOf(path);
  if (given.length <= 255 && MEDIA_TYPE.test(given)) return given.trim();
  throw new HaversackError("invalid_request", 'contentType must be a media type such as "text/plain".');
}
