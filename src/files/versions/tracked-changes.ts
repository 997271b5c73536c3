import { md5 } from "@noble/hashes/legacy.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { BucketFault, type ObjectHead } from "../../bucket/bucket.ts";
import type { Scope } from "../../bucket/scope.ts";
import { pathOf } from "../../layout/keys.ts";
import { ABSENT, type Note } from "../../layout/version-keys.ts";
import type { KnownFile } from "../changes/memory.ts";
import type { Removed } from "../changes/remove.ts";
import type { KeyUpdate } from "../changes/replace.ts";
import type { Replacement } from "../changes/replacement.ts";
import { inParallel } from "../parallel.ts";
import { decodeText } from "../text.ts";
import { keep, withdraw } from "./keep.ts";
import { stateWith } from "./state.ts";
import { SMALL_BYTES, type Tracking, trackingOf } from "./tracking.ts";

/** What a tracked replacement tells the change that it belongs to. */
interface Watcher {
  /** Throws if the PUT may no longer be sent. */
  check(): void;
  /** The note stands, for the PUT has landed or still may. */
  onNote(note: Note): void;
}

/** The file says which change made it, since two notes may describe the same one. An undo makes none of its own. */
const dated = (metadata: ObjectHead["metadata"], { isUndoing }: Tracking, note?: Note): ObjectHead["metadata"] => ({
  ...metadata,
  ...(note && { noted: String(note.time) }),
  ...(note && !isUndoing && { replaced: note.before }),
});

/** A replacement that keeps `base` before it is sent. */
function keepingFirst(
  scope: Scope,
  tracking: Tracking,
  [path, base]: [string, KnownFile | null],
  next: Replacement,
  watcher: Watcher,
): Replacement {
  const { bytes, contentType } = next;
  const origin = next.metadata?.origin ?? (bytes ? bytesToHex(md5(bytes)) : (next.md5 ?? scope.runtime.clock.nonce()));
  const metadata = { ...next.metadata, origin };
  const text = bytes && bytes.length <= SMALL_BYTES && decodeText(bytes).kind === "text" ? bytes : undefined;
  return {
    ...next,
    metadata,
    isSlow: next.isSlow || (base?.size ?? 0) > SMALL_BYTES,
    async send(mode, attributes) {
      let note: Note | "stale" | undefined;
      let [isSent, mayLand] = [false, false];
      try {
        // safeguard: keep-first
        note = await keep(scope, tracking, { path, base, after: stateWith(path, origin, contentType), text });
        if (note === "stale") return null;
        watcher.check();
        isSent = true;
        const stored = await next.send(mode, { ...attributes, metadata: dated(attributes.metadata, tracking, note) });
        mayLand = stored !== null;
        return stored;
      } catch (error) {
        // safeguard: unsure-stays-noted
        mayLand = error instanceof BucketFault && error.kind === "unsure";
        throw error;
      } finally {
        if (!isSent) await next.discard?.();
        if (typeof note === "object" && mayLand) watcher.onNote(note);
        // safeguard: lost-is-withdrawn
        if (typeof note === "object" && !mayLand) await withdraw(scope, [note]).catch(() => {});
      }
    },
  };
}

/** The change as the scope makes it: in a tracked one, each attempt is noted before it is sent. */
export function noting<Found extends ObjectHead, Result>(
  scope: Scope,
  change: KeyUpdate<Found, Result>,
  check: Watcher["check"],
): KeyUpdate<Found, Result> {
  const tracking = trackingOf(scope);
  if (!tracking) return change;
  const notes: Note[] = [];
  return {
    ...change,
    async plan(file, found) {
      const plan = await change.plan(file, found);
      if ("answer" in plan) return plan;
      let own: Note | undefined;
      function onNote(note: Note): void {
        own = note;
        notes.push(note);
      }
      return {
        ...plan,
        next: async () => keepingFirst(scope, tracking, [change.path, file], await plan.next(), { check, onNote }),
        // The instance remembers this head, and its next write hands the date on from there.
        result: (stored) => plan.result({ ...stored, metadata: dated(stored.metadata, tracking, own) }),
      };
    },
    async undo(created) {
      await Promise.all([change.undo?.(created), withdraw(scope, notes)]);
    },
  };
}

/** Keeps each object, and then has `remove` take those that were kept. */
export async function removingKept(
  scope: Scope,
  tracking: Tracking,
  objects: readonly ObjectHead[],
  remove: (kept: readonly ObjectHead[]) => Promise<Removed[]>,
): Promise<Removed[]> {
  const notes = new Map<ObjectHead, Note>();
  await inParallel(objects, async (base) => {
    const note = await keep(scope, tracking, { path: pathOf(base.key), base, after: ABSENT });
    if (typeof note === "object") notes.set(base, note);
  }).catch(async (error: unknown) => {
    await withdraw(scope, [...notes.values()]).catch(() => {});
    throw error;
  });
  const kept = objects.filter((object) => notes.has(object));
  const removed = await remove(kept);
  const outcomes = objects.map((object) => removed[kept.indexOf(object)] ?? "changed");
  const idle = objects.flatMap((object, index) => (outcomes[index] === "removed" ? [] : (notes.get(object) ?? [])));
  await withdraw(scope, idle).catch(() => {});
  return outcomes;
}
