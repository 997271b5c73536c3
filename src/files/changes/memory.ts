import type { ObjectHead } from "../../bucket/bucket.ts";
import type { CacheSection } from "../../bucket/cache.ts";
import type { Folder, Scope } from "../../bucket/scope.ts";
import { hidingFork } from "../../bucket/session-view.ts";
import { keyOf } from "../../layout/keys.ts";
import { ACTIVITY_LAG_MS } from "../../layout/times.ts";
import type { Doubt } from "./stamp.ts";

// What this instance last saw of a file, so that its next change can go out without a read. Only a conditional PUT may
// rest on it.

const REMEMBERED_BYTES = 256 * 1024;

export interface KnownFile extends ObjectHead {
  content?: Uint8Array;
  /** When this instance stored it, if it did. */
  storedAt?: number;
}

const known = ({ runtime }: Folder): CacheSection<KnownFile> => runtime.cache.section("file");

export const remembered = (folder: Folder, path: string): KnownFile | undefined =>
  known(folder).get(folder.bucket.identity + keyOf(path));

export const forget = (folder: Folder, path: string): void =>
  known(folder).delete(folder.bucket.identity + keyOf(path));

export function remember(folder: Folder, file: KnownFile): void {
  const { key, size, etag, modifiedAt, contentType, metadata } = file;
  const before = known(folder).get(folder.bucket.identity + key);
  const same = before?.etag === etag ? before : undefined;
  // A copy, since the caller's array is the caller's to change.
  const content =
    same?.content ?? (file.content && size <= REMEMBERED_BYTES ? new Uint8Array(file.content) : undefined);
  const storedAt = file.storedAt ?? same?.storedAt;
  const kept = { key, size, etag, modifiedAt, contentType, metadata, content, storedAt };
  known(folder).set(folder.bucket.identity + key, kept, (content?.length ?? 0) + (metadata?.earlier?.length ?? 0));
}

const unrecorded = ({ runtime }: Folder): CacheSection<readonly Doubt[]> => runtime.cache.section("doubts");

/** A call that gives up cannot store its doubts with the file. This instance's next change to the file does. */
export const keepDoubts = (folder: Folder, path: string, doubts: readonly Doubt[]): void =>
  unrecorded(folder).set(folder.bucket.identity + keyOf(path), doubts);

export function unrecordedDoubts(folder: Folder, path: string): Doubt[] {
  const doubts = unrecorded(folder).get(folder.bucket.identity + keyOf(path)) ?? [];
  return doubts.filter(({ until }) => until > folder.runtime.clock.now());
}

const preparedTimes = ({ runtime }: Folder): CacheSection<number> => runtime.cache.section("files prepared");

function prepare(scope: Scope): Promise<void> {
  preparedTimes(scope).set(scope.bucket.identity, scope.runtime.clock.now());
  return scope.fence.prepare();
}

/** Runs beside a read that a change may follow. A run of reads pays for it once. */
export async function prepareForChange(scope: Scope): Promise<void> {
  const preparedAt = preparedTimes(scope).get(scope.bucket.identity) ?? Number.NEGATIVE_INFINITY;
  if (scope.runtime.clock.now() - preparedAt >= ACTIVITY_LAG_MS) await prepare(scope);
}

/** A workspace for the reads of one call. */
export const forReading = <T extends Scope>(scope: T): T => hidingFork(scope, () => prepare(scope));
