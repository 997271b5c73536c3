import type { Step } from "../../bucket/budget.ts";
import { unfenced } from "../../bucket/scope.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import { ANCHOR, logOfKey, logPrefix, RECORD } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS } from "../../layout/times.ts";
import { writeTombstone } from "../../log/cleanup/tombstone.ts";
import { logFolder } from "../../log/folder.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import type { SessionFolder } from "../folder.ts";
import { forgetRecord, type RecordState, readRecord } from "../record/record.ts";
import { isLeased, type Lease, takeLease, whileHolding } from "./lease.ts";
import { removeObjects } from "./removal.ts";

/** A read and a tombstone, with room for the removals and for a step that is deleting other sessions too. */
const CALLS_PER_LOG = 3.5;

/** However little of its budget is left, a step gets this far, which finishes a small session. */
const FEWEST_ROUNDS = 3;
const FEWEST_LOGS = 8;

/** Removes a session's contents under a lease, leaving a tombstone for each log. */
class ContentRemoval {
  readonly #session: Step<SessionFolder>;
  readonly #lease: Lease;
  /** The ETags of the tombstones met so far. */
  readonly #tombstones = new Map<string, string | undefined>();

  constructor(session: Step<SessionFolder>, lease: Lease) {
    this.#session = session;
    this.#lease = lease;
  }

  /** Passes over the session until one finds nothing. False when the step ran out first. */
  async step(): Promise<boolean> {
    const { bucket, budget } = this.#session;
    let { after, found } = this.#lease.record.resume ?? { found: false };
    for (let rounds = 0; rounds < FEWEST_ROUNDS || !budget.isSpent; rounds++) {
      const page = await bucket.list({ prefix: "", after });
      const keys = page.objects
        .filter(({ key, etag }) => key !== RECORD && this.#tombstones.get(key) !== etag)
        .map(({ key }) => key);
      const mostLogs = Math.max(budget.affords(CALLS_PER_LOG), FEWEST_LOGS);
      const lastLog = keys.filter((key) => this.#isAnchor(key))[mostLogs - 1];
      found = (await this.#remove(lastLog ? keys.slice(0, keys.indexOf(lastLog) + 1) : keys)) || found;
      after = lastLog ?? page.next;
      if (after !== undefined) continue;
      // safeguard: list-until-empty
      if (!found) return true;
      found = false;
    }
    await this.#lease.pause({ after, found });
    return false;
  }

  #isAnchor(key: string): boolean {
    return logOfKey(this.#session.prefix + key)?.name === ANCHOR;
  }

  /** Whether anything but tombstones was there. */
  async #remove(listed: readonly string[]): Promise<boolean> {
    const session = unfenced(this.#session);
    // A log's chunks and slots may go only once its anchor is a tombstone.
    const logs = listed.flatMap((key) => logOfKey(session.prefix + key) ?? []);
    const byPrefix = new Map(logs.map((log) => [logPrefix(log.kind, log.folder), log]));
    const wereLive = await Promise.all(
      Array.from(byPrefix, async ([prefix, { kind, folder }]) => {
        const { existed, etag } = await writeTombstone(logFolder(session, kind, folder), this.#lease.hold);
        this.#tombstones.set(prefix + ANCHOR, etag);
        return existed;
      }),
    );
    // safeguard: keep-tombstones
    const keys = listed.filter((key) => !this.#isAnchor(key));
    if (keys.length) await removeKeys(this.#session, this.#lease, keys);
    return keys.length > 0 || wereLive.includes(true);
  }
}

const removeKeys = (session: SessionFolder, lease: Lease, keys: readonly string[]): Promise<void> =>
  whileHolding(session, lease, () => removeObjects(session, keys));

async function removeContents(session: Step<SessionFolder>, lease: Lease): Promise<boolean> {
  const { catalog } = lease.record;
  const [done] = await Promise.all([
    new ContentRemoval(session, lease).step(),
    // safeguard: unlist
    catalog.length ? session.catalog.delete(catalog) : undefined,
  ]);
  if (done) await lease.finish();
  return done;
}

/** Removes the tombstones, and whatever a race has left among them, the record last. */
async function purge(session: Step<SessionFolder>, lease: Lease): Promise<boolean> {
  for (let rounds = 0; rounds < FEWEST_ROUNDS || !session.budget.isSpent; rounds++) {
    const page = await session.bucket.list({ prefix: "" });
    const keys = page.objects.map(({ key }) => key).filter((key) => key !== RECORD);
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
 * undefined. With `final`, nothing at all is left.
 */
export async function finishDeleting(
  session: Step<SessionFolder>,
  seen: RecordState,
  final = false,
): Promise<boolean | undefined> {
  const lease = (await isLeased(session, seen)) ? undefined : await takeLease(session, seen, final);
  try {
    return lease && (await (final ? purge : removeContents)(session, lease));
  } catch (error) {
    // The lease was lost, and with it the work.
    if (hasCode(error, "session_deleting")) return false;
    throw error;
  }
}

/** One step of deleting a session on request. True when it is gone. */
export async function deleteSession(session: Step<SessionFolder>): Promise<boolean> {
  const { clock } = session.runtime;
  return retry(clock, async () => {
    const seen = await readRecord(session);
    if (!seen.record && (await session.bucket.list({ prefix: "", limit: 1 })).objects.length === 0) return true;
    if (await isLeased(session, seen)) {
      await clock.sleep(KEY_INTERVAL_MS);
      return (await readRecord(session)).record?.status === "deleted";
    }
    const done = await finishDeleting(session, seen);
    return done ?? new TryAgain(new HaversackError("contended", "Writers kept the session's record busy. Try again."));
  });
}
