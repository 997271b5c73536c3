import { toBytes } from "./bytes.ts";
import { HaversackError } from "./errors.ts";

declare const checked: unique symbol;

/** A path in a workspace: NFC, no leading or trailing slash, and "" for the root. */
export type Path = string & { readonly [checked]: "path" };

const MAX_SEGMENT_BYTES = 255;
const MAX_PATH_BYTES = 512;

function refuse(input: unknown, fault: string): never {
  const shown = JSON.stringify(String(input).slice(0, 200).toWellFormed());
  throw new HaversackError("invalid_path", `The path ${shown} ${fault}.`);
}

/** Parses the path of a directory, or of something that may be one. */
export function parsePath(input: string): Path {
  if (typeof input !== "string") refuse(input, "must be a string");
  if (!input.isWellFormed()) refuse(input, "is not well-formed Unicode");
  if (/\p{Cc}/u.test(input)) refuse(input, "holds a control character");
  const segments = input
    .normalize("NFC")
    .split(/[/\\]/)
    .filter((segment) => segment !== "" && segment !== ".");
  if (/^[a-z]:$/i.test(segments[0] ?? "")) refuse(input, "starts with a drive; give it from the workspace root");
  if (segments.includes("..")) refuse(input, 'holds ".."; give it from the workspace root');
  const path = segments.join("/");
  if (toBytes(path).length > MAX_PATH_BYTES) refuse(input, `is longer than ${MAX_PATH_BYTES} bytes`);
  if (segments.some((segment) => toBytes(segment).length > MAX_SEGMENT_BYTES)) {
    refuse(input, `has a name longer than ${MAX_SEGMENT_BYTES} bytes`);
  }
  return path as Path;
}

/** Parses the path of a file, which is never the root and never ends in a slash. */
export function parseFilePath(input: string): Path {
  const path = parsePath(input);
  if (path === "") refuse(input, "names no file");
  if (/[/\\]\.?$/.test(input)) refuse(input, "ends in a slash, so it names a directory and not a file");
  return path;
}
