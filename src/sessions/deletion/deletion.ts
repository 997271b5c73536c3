import type { Step } from "../../bucket/budget.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { Pin } from "../../contract/store.ts";
import { RECORD } from "../../layout/keys.ts";
import { GRACE_MS, KEY_INTERVAL_MS, TOMBSTONE_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { removeCatalogKeys } from "../catalog/removal.ts";
import { addDeadline, markAfresh } from "../due/mark.ts";
import type { SessionFolder } from "../folder.ts";
import { dropFromIndex } from "../index/drop.ts";
import { isQuiet } from "../record/activate.ts";
import { fitsPin } from "../record/pin.ts";
import {
  checkCondition,
  forgetRecord,
  inspectRecord,
  type RecordState,
  sessionForking,
  wasDeleted,
} from "../record/record.ts";
import { ContentRemoval, FEWEST_ROUNDS, removeKeys } from "./contents.ts";
import { isLeased, type Lease, takeLease } from "./lease.ts";
import { removable } from "./removal.ts";
import { hasStrays } from "./strays.ts";

/** Room for what a delete does however little is left. A step starts no more at once than it has room for. */
export const CALLS_PER_DELETE = 60;

/** For how long a write that saw this record may still land, and be acknowledged without another look. */
function graceOf({ record, damage }: RecordState, now: number): number {
  if (damage) return GRACE_MS.throttled;
  return record?.status === "active" && !isQuiet(record, now) ? (record.grace ?? 0) : 0;
}

async function removeContents(
  session: Step<SessionFolder>,
  lease: Lease,
  grace: number,
  isExpiry: boolean,
): Promise<boolean> {
  const { catalog } = lease.record;
  async function unlist(): Promise<void> {
    // safeguard: unlist
    await (catalog.length ? removeCatalogKeys(session, catalog) : undefined);
    // safeguard: index-deleted
    await dropFromIndex(session);
  }
  const [traces] = await Promise.all([new ContentRemoval(session, lease).step(grace, isExpiry), unlist()]);
  if (traces !== undefined) await lease.finish(traces);
  return traces !== undefined;
}

/** Removes the tombstones, and whatever a race has left among them, the record last. */
async function purge(session: Step<SessionFolder>, lease: Lease): Promise<boolean> {
  for (let rounds = 0; rounds < FEWEST_ROUNDS || !session.budget.isSpent; rounds++) {
    const page = await session.bucket.list({ prefix: "" });
    const keys = await removable(
      session,
      page.objects.filter(({ key }) => key !== RECORD),
    );
    const last = keys.length === 0 && page.next === undefined;
    // safeguard: record-last
    await removeKeys(session, lease, last ? [RECORD] : keys);
    if (last) {
      forgetRecord(session);
      return true;
    }
  }
  await lease.pause();
  return false;
}

/**
 * One step of a delete, provided that the record is still the one seen and nobody holds its lease; otherwise
 * undefined. A purge leaves nothing at all.
 */
export async function finishDeleting(
  session: Step<SessionFolder>,
  seen: RecordState,
  purpose?: "expiry" | "purge",
): Promise<boolean | undefined> {
  const grace = graceOf(seen, session.runtime.clock.now());
  const lease = (await isLeased(session, seen)) ? undefined : await takeLease(session, seen, purpose === "purge");
  if (!lease) return undefined;
  try {
    return await (purpose === "purge"
      ? purge(session, lease)
      : removeContents(session, lease, grace, purpose === "expiry"));
  } catch (error) {
    // The lease was lost, and with it the work.
    if (hasCode(error, "session_deleting")) return false;
    throw error;
  }
}

async function isGone(session: SessionFolder, seen: RecordState): Promise<boolean> {
  if (seen.etag === undefined) return (await session.bucket.list({ prefix: "", limit: 1 })).objects.length === 0;
  // An upload link may have been signed since the last delete.
  // safeguard: ends-links
  const isHeld = seen.record?.life !== undefined;
  return wasDeleted(seen.record) && !isHeld && !(await hasStrays(session, seen));
}

export interface DeleteTerms {
  ifVersion?: string;
  pin?: Pin;
  /** An earlier step began the delete, so a session that is active now is a new one. */
  isResumed?: boolean;
}

/** One step of deleting a session on request, even one whose record is damaged. True when it is gone. */
export async function deleteSession(
  session: Step<SessionFolder>,
  { ifVersion, pin, isResumed = false }: DeleteTerms = {},
): Promise<boolean> {
  const { clock } = session.runtime;
  return retry(clock, async () => {
    const seen = await inspectRecord(session);
    // A damaged record does not say whether it is the session that was meant.
    if (seen.damage && (ifVersion !== undefined || isResumed || pin?.life !== undefined)) throw seen.damage;
    if (!isResumed) checkCondition(seen, { ifVersion });
    // safeguard: same-delete
    if (seen.record?.status === "active" && (isResumed || !fitsPin(seen, pin))) return true;
    if (await isGone(session, seen)) return true;
    if (await isLeased(session, seen)) {
      await clock.sleep(KEY_INTERVAL_MS);
      // A fork that holds the lease may yet make the session, which this delete must then take.
      if (seen.record?.status === "deleting" && seen.record.fork) return new TryAgain(sessionForking(), "at once");
      return (await inspectRecord(session)).record?.status === "deleted";
    }
    // Before the record changes, so that the sweep finishes a delete that dies at any point.
    // safeguard: delete-marked
    await markAfresh(session);
    const done = await finishDeleting(session, seen);
    if (done) addDeadline(session, clock.now() + TOMBSTONE_MS);
    return done ?? new TryAgain(new HaversackError("contended", "Writers kept the session's record busy. Try again."));
  });
}
