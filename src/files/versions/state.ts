import type { ObjectHead } from "../../bucket/bucket.ts";
import { isMarker } from "../../layout/keys.ts";
import { ABSENT } from "../../layout/version-keys.ts";
import { digestOf } from "../../wire/digest.ts";
import { contentTypeOf } from "../content-type.ts";

/**
 * What tells a file's content from any other. Not every ETag follows content, or is known before the PUT, so a tracked
 * write states this in the metadata `origin`, and an undo or a fork hands it on.
 */
export const originOf = ({ metadata, etag }: ObjectHead): string => metadata?.origin ?? etag;

/** A digest of all that an undo of a write puts back. */
export function stateWith(path: string, origin: string, contentType = contentTypeOf(path)): string {
  return isMarker(path) ? "directory" : digestOf([origin, contentType]).slice(0, 16);
}

export const stateOf = (path: string, file: ObjectHead | null): string =>
  file ? stateWith(path, originOf(file), file.contentType) : ABSENT;
