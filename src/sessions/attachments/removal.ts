import { type ObjectInfo, OVERWRITE } from "../../bucket/bucket.ts";
import type { Budget } from "../../bucket/budget.ts";
import { type Scope, unfenced } from "../../bucket/scope.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import { inParallel } from "../../files/parallel.ts";
import { RELEASED } from "../../layout/keys.ts";
import { ORPHAN_MS, TOMBSTONE_MS } from "../../layout/times.ts";
import { contentsOf, filesIn, type Listed, listAttachments } from "./contents.ts";
import { removeCopy } from "./copies.ts";
import { unnamedAmong } from "./names.ts";

// An attachment that nothing names may be one that a turn is about to name. So it goes only if an erasing call has
// released it, or once it is too old for any turn to name it anew.

/** Says, before an erasing call commits, which attachments it lets go of. If the call dies, the sweep goes by this. */
export async function noteRelease(session: Scope, ids: readonly string[]): Promise<void> {
  const { bucket, fence, runtime } = contentsOf(session);
  const key = RELEASED + runtime.clock.nonce();
  const send = (): Promise<unknown> => bucket.put(key, toBytes(ids.join("\n")), OVERWRITE);
  await fence.write(
    () => {},
    () => ({ send, undo: () => bucket.delete([key]) }),
  );
}

export async function readReleases(session: Scope): Promise<{ notes: ObjectInfo[]; ids: Set<string> }> {
  const { bucket } = contentsOf(session);
  const { objects: notes } = await bucket.list({ prefix: RELEASED });
  const texts = await inParallel(notes, async ({ key }) => (await bucket.get(key))?.bytes());
  return { notes, ids: new Set(texts.flatMap((bytes) => (bytes ? toText(bytes).split("\n") : []))) };
}

/** The copy goes first, since only the attachment leads to it. */
async function remove(session: Scope, attachment: Listed): Promise<void> {
  await removeCopy(session, attachment);
  await filesIn(contentsOf(session)).delete(attachment.path);
}

async function unnamed(session: Scope, attachments: readonly Listed[]): Promise<Listed[]> {
  const ids = attachments.map(({ id }) => id);
  // safeguard: named-stays
  const free = await unnamedAmong(session, ids);
  return attachments.filter(({ id }) => free.has(id));
}

/** Removes those of these attachments that nothing names any more. */
export async function release(session: Scope, ids: ReadonlySet<string>): Promise<void> {
  if (ids.size === 0) return;
  // safeguard: only-released
  const released = (await listAttachments(session)).filter(({ id }) => ids.has(id));
  await inParallel(await unnamed(session, released), (attachment) => remove(session, attachment));
}

/** Removes the attachments that nothing names or can be about to name, and returns how many there are. */
export async function sweepAttachments(visit: Scope & { budget?: Budget }, dryRun: boolean): Promise<number> {
  const session = unfenced(visit);
  const { bucket, runtime } = contentsOf(session);
  const [listed, { notes, ids }] = await Promise.all([listAttachments(session), readReleases(session)]);
  const ageOf = ({ modifiedAt }: ObjectInfo): number => runtime.clock.now() - modifiedAt;
  // safeguard: sweep-released
  const isReleased = ({ id }: Listed): boolean => ids.has(id);
  // safeguard: young-stays
  const suspects = listed.filter((attachment) => isReleased(attachment) || ageOf(attachment) > ORPHAN_MS);
  const due = await unnamed(session, suspects);
  if (dryRun) return due.length;
  for (const [done, attachment] of due.entries()) {
    if (done > 0 && visit.budget?.isSpent) return done;
    await remove(session, attachment);
  }
  // A newer note may be that of a call which has yet to commit, and a fork under way may go by it.
  await bucket.delete(notes.filter((note) => ageOf(note) > TOMBSTONE_MS).map(({ key }) => key));
  return due.length;
}
