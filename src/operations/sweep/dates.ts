import type { ObjectInfo } from "../../bucket/bucket.ts";
import type { Limits } from "../../contract/limits.ts";
import { UPLOAD_LIFE_MS } from "../../files/cleanup.ts";
import { FILES, NOTICES, parseKey, RELEASED, UPLOADS } from "../../layout/keys.ts";
import { ACTIVITY_LAG_MS, FORK_IDLE_MS, ORPHAN_MS, TOMBSTONE_MS, TRUST_MS } from "../../layout/times.ts";
import { NOTES, parseVersionKey } from "../../layout/version-keys.ts";
import { quietAfter } from "../../sessions/record/activate.ts";
import type { SessionRecord } from "../../sessions/record/record.ts";

export const NEVER = Number.POSITIVE_INFINITY;

/** When a session's record calls for a visit, if nobody writes to it again. */
export function dateOfRecord(record: SessionRecord, idleMs: number): number {
  if (record.status === "deleted") return Math.max(record.deletedAt + TOMBSTONE_MS, record.heldUntil ?? 0);
  if (record.status === "deleting")
    return Math.max(record.leaseUntil, record.fork ? record.fork.steppedAt + FORK_IDLE_MS : 0);
  const idleAt = Math.max(record.updatedAt + idleMs + ACTIVITY_LAG_MS, quietAfter(record)) + 1;
  // safeguard: expiry-dated
  return Math.min(record.expiresAt ?? NEVER, idleAt);
}

/** When an object of a workspace or of the attachments becomes old enough to be removed, or to be suspected. */
export function dateOfObject({ key, modifiedAt }: ObjectInfo, limits: Limits): number {
  const parsed = parseKey(key);
  if (!("folder" in parsed)) return NEVER;
  const part = "part" in parsed ? parsed.part : "files";
  if (part === "history" || part === "state") return NEVER;
  const own = key.slice(parsed.prefix.length);
  const olderThan = (age: number): number => modifiedAt + age + 1;
  if (own.startsWith(NOTICES)) return olderThan(TRUST_MS);
  if (own.startsWith(UPLOADS)) return olderThan(UPLOAD_LIFE_MS);
  if (part === "attachments" && own.startsWith(FILES)) return olderThan(ORPHAN_MS);
  if (part === "attachments" && own.startsWith(RELEASED)) return olderThan(TOMBSTONE_MS);
  const note = parseVersionKey(own);
  if (!note) return NEVER;
  // Contents may turn out to have no note.
  return own.startsWith(NOTES) ? Math.floor(note.time / 1000) + limits.versionSeconds * 1000 : olderThan(TRUST_MS);
}
