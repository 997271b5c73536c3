import type { ObjectInfo } from "../../bucket/bucket.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import { KEY_INTERVAL_MS, LEASE_CHECK_MS } from "../../layout/times.ts";
import { writeTombstone } from "../../log/cleanup/tombstone.ts";
import { logFolder, logOfKey } from "../../log/folder.ts";
import { ANCHOR } from "../../log/ring.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { RECORD, type SessionFolder, unfenced } from "../folder.ts";
import { forgetRecord, type RecordState, readRecord } from "../record/record.ts";
import { isLeased, type Lease, takeLease } from "./lease.ts";
import { removeObjects } from "./removal.ts";

/** One step stays well within a Worker's subrequests: a page costs two calls, and so does a log. */
const STEP_PAGES = 16;
const STEP_LOGS = 200;

const isAnchor = (key: string): boolean => logOfKey(key)?.rest === ANCHOR;

/** Removes a session's contents under a lease, leaving a tombstone for each log. */
class Wipe {
  readonly #session: SessionFolder;
  readonly #lease: Lease;
  /** The ETags of the tombstones met so far. */
  readonly #tombstones = new Map<string, string | undefined>();
  #logsLeft = STEP_LOGS;

  constructor(session: SessionFolder, lease: Lease) {
    this.#session = session;
    this.#lease = lease;
  }

  /** Passes over the session until one finds nothing. False when the step ran out first. */
  async step(): Promise<boolean> {
    let { after, found } = this.#lease.record.resume ?? { found: false };
    for (let pages = 0; pages < STEP_PAGES && this.#logsLeft > 0; pages++) {
      const page = await this.#session.bucket.list({ prefix: "", after });
      const objects = this.#affordable(
        page.objects.filter(({ key, etag }) => key !== RECORD && this.#tombstones.get(key) !== etag),
      );
      found = (await this.#remove(objects)) || found;
      after = this.#logsLeft > 0 ? page.next : objects.at(-1)?.key;
      if (after !== undefined) continue;
      if (!found) return true;
      found = false;
    }
    await this.#lease.pause({ after, found });
    return false;
  }

  #affordable(objects: readonly ObjectInfo[]): readonly ObjectInfo[] {
    const last = objects.findIndex(({ key }) => isAnchor(key) && --this.#logsLeft === 0);
    return last < 0 ? objects : objects.slice(0, last + 1);
  }

  /** Whether anything but tombstones was there. */
  async #remove(objects: readonly ObjectInfo[]): Promise<boolean> {
    // A log's chunks and slots may go only once its anchor is a tombstone.
    const logs = new Map(
      objects.flatMap(({ key }) => logOfKey(key) ?? []).map((log) => [`${log.kind}/${log.segment}/`, log]),
    );
    const buried = await Promise.all(
      Array.from(logs, async ([prefix, { kind, segment }]) => {
        const { existed, etag } = await writeTombstone(
          logFolder(unfenced(this.#session), kind, segment),
          this.#lease.hold,
        );
        this.#tombstones.set(prefix + ANCHOR, etag);
        return existed;
      }),
    );
    const keys = objects.map(({ key }) => key).filter((key) => !isAnchor(key));
    if (keys.length) await removeKeys(this.#session, this.#lease, keys);
    return keys.length > 0 || buried.includes(true);
  }
}

async function removeKeys(session: SessionFolder, lease: Lease, keys: readonly string[]): Promise<void> {
  await lease.hold();
  const ended = new AbortController();
  const removal = removeObjects(session.bucket, keys).finally(() => ended.abort());
  // A bulk DELETE can outlast the lease's margin, so the lease is kept up for as long as it runs.
  async function keepLease(): Promise<void> {
    while (!ended.signal.aborted) {
      await session.runtime.clock.sleep(LEASE_CHECK_MS, ended.signal);
      if (!ended.signal.aborted) await lease.hold();
    }
  }
  await Promise.all([removal, keepLease()]);
}

async function wipe(session: SessionFolder, lease: Lease): Promise<boolean> {
  const { catalog } = lease.record;
  const [done] = await Promise.all([
    new Wipe(session, lease).step(),
    catalog.length ? session.catalog.delete(catalog) : undefined,
  ]);
  if (done) await lease.finish();
  return done;
}

/** Removes the tombstones, and whatever a race has left among them, the record last. */
async function purge(session: SessionFolder, lease: Lease): Promise<boolean> {
  for (let pages = 0; pages < STEP_PAGES; pages++) {
    const page = await session.bucket.list({ prefix: "" });
    const keys = page.objects.map(({ key }) => key).filter((key) => key !== RECORD);
    const last = keys.length === 0 && page.next === undefined;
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
  session: SessionFolder,
  seen: RecordState,
  final = false,
): Promise<boolean | undefined> {
  const lease = isLeased(seen, session.runtime.clock.now()) ? undefined : await takeLease(session, seen, final);
  try {
    return lease && (await (final ? purge : wipe)(session, lease));
  } catch (error) {
    // The lease was lost, and with it the work.
    if (hasCode(error, "session_deleting")) return false;
    throw error;
  }
}

/** One step of deleting a session on request. True when it is gone. */
export async function deleteSession(session: SessionFolder): Promise<boolean> {
  const { clock } = session.runtime;
  return retry(clock, async () => {
    const seen = await readRecord(session);
    if (!seen.record && (await session.bucket.list({ prefix: "", limit: 1 })).objects.length === 0) return true;
    if (isLeased(seen, clock.now())) {
      await clock.sleep(KEY_INTERVAL_MS);
      return (await readRecord(session)).record?.status === "deleted";
    }
    const done = await finishDeleting(session, seen);
    return done ?? new TryAgain(new HaversackError("contended", "Writers kept the session's record busy. Try again."));
  });
}
