import type { Bucket } from "../../bucket/bucket.ts";
import type { SessionView } from "../../bucket/session-view.ts";
import { hasBody, intercept } from "../../bucket/wrappers/intercept.ts";
import { hasCode } from "../../contract/errors.ts";
import { ACTIVITY_LAG_MS, CLOCK_SKEW_MS } from "../../layout/times.ts";
import type { SessionFolder } from "../folder.ts";
import { cachedRecord, inspectRecord, type RecordState } from "../record/record.ts";

const NO_KEYS = { objects: [], prefixes: [] };

const isNothing = (found: unknown): boolean =>
  found === null || (isPage(found) && found.objects.length + found.prefixes.length === 0);

const isPage = (found: unknown): found is typeof NO_KEYS => typeof found === "object" && !!found && "prefixes" in found;

/** A record that a later release wrote does not keep its files from being read. */
const inspect = (session: SessionFolder): Promise<RecordState> =>
  inspectRecord(session).catch((error: unknown) => (hasCode(error, "unsupported_format") ? {} : Promise.reject(error)));

function hidingFork(session: SessionFolder, bucket: Bucket, look: () => Promise<void>): Bucket {
  const began = session.runtime.clock.now();
  const known = cachedRecord(session);
  const isRecent = Math.abs(began - (known?.seenAt ?? Number.NaN)) < ACTIVITY_LAG_MS;
  if (isRecent && known?.record?.status === "active") return bucket;
  let looking: Promise<void> | undefined;
  let judging: Promise<RecordState> | undefined;
  let verdict: RecordState["record"];

  /** Only an active record settles it. Any other may have been read before the fork began. */
  function recordAfter(found: unknown): RecordState | Promise<RecordState> {
    const seen = cachedRecord(session);
    if (seen?.record?.status === "active" && seen !== known) return seen;
    if (!isNothing(found)) judging ??= inspect(session);
    return judging ?? {};
  }

  return intercept(
    bucket,
    async <T>({ method, writes }: { method: string; writes: boolean }, send: () => Promise<T>) => {
      const nothing = (method === "list" ? NO_KEYS : null) as T;
      if (writes || verdict?.status === "active") return send();
      if (verdict?.status === "deleting" && verdict.fork) return nothing;
      // In a session that was just seen to be missing, a read will most likely find nothing, and need no look.
      if (!isRecent) looking ??= look();
      const [found] = await Promise.all([send(), looking]);
      const discard = async (): Promise<void> => (hasBody(found) ? found.stream().cancel() : undefined);
      const { record } = await Promise.resolve(recordAfter(found)).catch((error) =>
        discard().then(() => Promise.reject(error)),
      );
      verdict ??= record;
      // safeguard: fork-hidden
      if (verdict?.status === "deleting" && verdict.fork) return discard().then(() => nothing);
      const forkId =
        record?.status === "active" && record.createdAt > began - CLOCK_SKEW_MS ? record.forkId : undefined;
      const wasWhole = known?.record?.status === "active" && known.record.forkId === forkId;
      // The fork may have been finished only after this read.
      // safeguard: fork-read-again
      return forkId !== undefined && !wasWhole ? discard().then(send) : found;
    },
  );
}

export function sessionView(session: SessionFolder): SessionView {
  let looking: Promise<void> | undefined;
  function lookOnce(look: () => Promise<void>): Promise<void> {
    looking ??= look().finally(() => {
      looking = undefined;
    });
    return looking;
  }
  return {
    deletingSince() {
      const seen = cachedRecord(session);
      return seen?.record?.status === "deleting" ? seen.modifiedAt : undefined;
    },
    missingAt() {
      const seen = cachedRecord(session);
      return seen?.etag === undefined ? seen?.seenAt : undefined;
    },
    lookOnce,
    hidingFork: (bucket, look) => hidingFork(session, bucket, () => lookOnce(look)),
  };
}
