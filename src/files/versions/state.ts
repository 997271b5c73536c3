import type { Attributes, ObjectHead } from "../../bucket/bucket.ts";
import { isMarker } from "../../layout/keys.ts";
import { ABSENT } from "../../layout/version-keys.ts";
import { digestOf } from "../../wire/digest.ts";
import { contentTypeOf } from "../content-type.ts";

/**
 * What tells a file's content from any other. Not every ETag follows content, or is known before the PUT, so a tracked
 * write states this in the metadata `origin`, and an undo or a fork hands it on.
 */
export const originOf = ({ metadata, etag }: ObjectHead): string => metadata?.origin ?? etag;

/** The metadata that belongs to a file, as opposed to one write of it. */
export function lastingMetadata(file: ObjectHead): Record<string, string> {
  const executable = file.metadata?.executable;
  return { origin: originOf(file), ...(executable !== undefined && { executable }) };
}

/** A digest of all that an undo puts back. `metadata` is the lasting kind. */
export function stateWith(path: string, { contentType = contentTypeOf(path), metadata }: Attributes): string {
  return isMarker(path) ? "directory" : digestOf([metadata?.origin, contentType, metadata?.executable]).slice(0, 16);
}

export const stateOf = (path: string, file: ObjectHead | null): string =>
  file ? stateWith(path, { contentType: file.contentType, metadata: lastingMetadata(file) }) : ABSENT;
