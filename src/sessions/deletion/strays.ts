import type { ObjectInfo } from "../../bucket/bucket.ts";
import { listPages } from "../../bucket/listing.ts";
import { RECORD } from "../../layout/keys.ts";
import { digestOf } from "../../wire/digest.ts";
import type { SessionFolder } from "../folder.ts";
import { type RecordState, wasDeleted } from "../record/record.ts";

const HEX_DIGITS = 12;

/** Adds listed objects to a checksum that does not depend on where the pages end. */
export const addTraces = (sum: number, objects: readonly ObjectInfo[]): number =>
  objects
    .filter(({ key }) => key !== RECORD)
    .map(({ key, etag }) => Number.parseInt(digestOf([key, etag]).slice(0, HEX_DIGITS), 16))
    .reduce((total, term) => (total + term) % 16 ** HEX_DIGITS, sum);

/** Whether a deleted session holds anything but the tombstones that its delete left. */
export async function hasStrays(session: SessionFolder, { record }: RecordState): Promise<boolean> {
  if (!wasDeleted(record)) return false;
  let traces = 0;
  for await (const { objects } of listPages(session.bucket, { prefix: "" })) traces = addTraces(traces, objects);
  return traces !== (record.traces ?? 0);
}
