import type { Bucket, ListPage } from "../../bucket/bucket.ts";
import { type Call, hasBody, intercept } from "../../bucket/wrappers/intercept.ts";
import { hasCode } from "../../contract/errors.ts";
import { ACTIVITY_LAG_MS, CLOCK_SKEW_MS } from "../../layout/times.ts";
import type { SessionFolder } from "../folder.ts";
import { cachedRecord, inspectRecord, type RecordState, type SessionRecord } from "../record/record.ts";

// A fork's copies arrive one by one, and only its record says when they are all there. So reads look at that too.

const EMPTY_PAGE: ListPage = { objects: [], prefixes: [] };

const isPage = (found: unknown): found is ListPage => typeof found === "object" && !!found && "prefixes" in found;

const isNothing = (found: unknown): boolean =>
  found === null || (isPage(found) && found.objects.length + found.prefixes.length === 0);

const isUnfinished = (record: SessionRecord | undefined): boolean =>
  // safeguard: fork-hidden
  record?.status === "deleting" && record.fork !== undefined;

const forkIdOf = (record: SessionRecord | undefined): string | undefined =>
  record?.status === "active" ? record.forkId : undefined;

async function discard(found: unknown): Promise<void> {
  if (hasBody(found)) await found.stream().cancel();
}

/** A record that a later release wrote does not keep its files from being read. */
const inspect = (session: SessionFolder): Promise<RecordState> =>
  inspectRecord(session).catch((error: unknown) => (hasCode(error, "unsupported_format") ? {} : Promise.reject(error)));

/** See `SessionView.hidingFork`. */
export function hidingFork(session: SessionFolder, bucket: Bucket, look: () => Promise<void>): Bucket {
  const began = session.runtime.clock.now();
  const known = cachedRecord(session);
  const isRecent = Math.abs(began - (known?.seenAt ?? Number.NaN)) < ACTIVITY_LAG_MS;
  if (isRecent && known?.record?.status === "active") return bucket;
  let lookBeside: Promise<void> | undefined;
  let lookAfter: Promise<RecordState> | undefined;
  /** The first record to be seen holds for all of the call's reads. */
  let record: SessionRecord | undefined;

  /** A look beside the read counts only if it found the session active. Any other may have come before the fork began. */
  async function recordAfter(found: unknown): Promise<SessionRecord | undefined> {
    const seen = cachedRecord(session);
    if (seen?.record?.status === "active" && seen !== known) return seen.record;
    if (!isNothing(found)) lookAfter ??= inspect(session);
    return (await lookAfter)?.record;
  }

  /** Whether the session is a fork that may have been finished only after this call began. */
  const isJustFinished = (): boolean =>
    record?.status === "active" &&
    record.forkId !== undefined &&
    record.forkId !== forkIdOf(known?.record) &&
    record.createdAt > began - CLOCK_SKEW_MS;

  async function read<T>({ method, writes }: Call, send: () => Promise<T>): Promise<T> {
    const nothing = (method === "list" ? EMPTY_PAGE : null) as T;
    if (writes || record?.status === "active") return send();
    if (isUnfinished(record)) return nothing;
    // In a session that was just seen to be missing, a read will most likely find nothing, and need no look.
    if (!isRecent) lookBeside ??= look();
    const [found] = await Promise.all([send(), lookBeside]);
    const seen = await recordAfter(found).catch((error: unknown) => discard(found).then(() => Promise.reject(error)));
    record ??= seen;
    if (isUnfinished(record)) return discard(found).then(() => nothing);
    // safeguard: fork-read-again
    return isJustFinished() ? discard(found).then(send) : found;
  }
  return intercept(bucket, read);
}
