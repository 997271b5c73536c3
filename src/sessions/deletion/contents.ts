import type { Step } from "../../bucket/budget.ts";
import { unfenced } from "../../bucket/scope.ts";
import { ANCHOR, logOfKey, logPrefix, RECORD } from "../../layout/keys.ts";
import { writeTombstone } from "../../log/cleanup/tombstone.ts";
import { logFolder } from "../../log/folder.ts";
import type { SessionFolder } from "../folder.ts";
import { type Lease, whileHolding } from "./lease.ts";
import { removable, removeObjects } from "./removal.ts";
import { addTraces } from "./strays.ts";

/** However little of its budget is left, a step gets this far, which finishes a small session. */
export const FEWEST_ROUNDS = 3;

export const removeKeys = (session: SessionFolder, lease: Lease, keys: readonly string[]): Promise<void> =>
  whileHolding(session, lease, () => removeObjects(session, keys));

/** Removes a session's contents under a lease, leaving a tombstone for each log. */
export class ContentRemoval {
  readonly #session: Step<SessionFolder>;
  readonly #lease: Lease;
  /** The ETags of the tombstones met so far. */
  readonly #tombstones = new Map<string, string | undefined>();

  constructor(session: Step<SessionFolder>, lease: Lease) {
    this.#session = session;
    this.#lease = lease;
  }

  /**
   * Passes over the session until one that began after `grace` finds nothing, and returns the checksum of the
   * tombstones. If the step runs out first, it gives the lease up and returns undefined.
   */
  async step(grace: number, isExpiry: boolean): Promise<number | undefined> {
    const { bucket, budget, runtime } = this.#session;
    let { after, found, traces = 0, expiry = isExpiry } = this.#lease.record.resume ?? { found: false };
    // safeguard: grace
    let lastWrites = grace > 0 && runtime.clock.sleep(grace);
    for (let rounds = 0; rounds < FEWEST_ROUNDS || !budget.isSpent; rounds++) {
      const { objects, next } = await bucket.list({ prefix: "", after });
      const left = objects.filter(({ key, etag }) => key !== RECORD && this.#tombstones.get(key) !== etag);
      const taken = await removable(this.#session, left);
      found = (await this.#remove(taken)) || found || lastWrites !== false;
      await lastWrites;
      lastWrites = false;
      const end = objects.findIndex(({ key }) => key === left[taken.length]?.key);
      traces = found ? 0 : addTraces(traces, end < 0 ? objects : objects.slice(0, end));
      after = end < 0 ? next : objects[end - 1]?.key;
      if (after !== undefined) continue;
      // safeguard: list-until-empty
      if (!found) return traces;
      found = false;
    }
    await this.#lease.pause({ after, found, traces, expiry });
    return undefined;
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
