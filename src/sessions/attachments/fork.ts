import type { Folder } from "../../bucket/scope.ts";
import { intercept } from "../../bucket/wrappers/intercept.ts";
import { COPIES, copyPathOf } from "../../contract/attachments.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { ForkOptions } from "../../contract/store.ts";
import { withoutClaims } from "../../files/changes/claims.ts";
import { doubtsOf } from "../../files/changes/stamp.ts";
import { inParallel } from "../../files/parallel.ts";
import { keyOf, logOfKey, markerOf } from "../../layout/keys.ts";
import { type PartName, SESSION_PARTS } from "../../layout/parts.ts";
import { DELETE_LANDS_MS } from "../../layout/times.ts";
import { copyFile } from "../forking/file.ts";
import { type Sides, sidesAt } from "../forking/sides.ts";
import { hasAttachments, type Listed, listAttachments } from "./contents.ts";
import { findCopy } from "./copies.ts";
import { idsIn, logsOf, namedBy, unnamedAmong } from "./names.ts";
import { readReleases } from "./removal.ts";

/** A place is this mark, and then the prefix of the last log whose attachments are all copied. */
const BEGUN = ">";

/** The place of a fork that takes several steps, and that has seen no attachment so far. */
const NONE_YET = "none";

/** The steps that have copied a reference, or the agent's copy of an attachment. */
const touched = new WeakSet<Sides>();

/** A fork of one step learns from its own writes, without a call, whether attachments concern it. */
export function watchingReferences(sides: Sides): Sides {
  const watch = <T extends Folder>(folder: T): T => ({
    ...folder,
    bucket: intercept(folder.bucket, ({ writes, keys: [key = ""], body }, send) => {
      const isLog = body instanceof Uint8Array && logOfKey(folder.prefix + key);
      if (writes && (key.includes(markerOf(COPIES)) || (isLog && idsIn({ bytes: body }).length > 0)))
        touched.add(watched);
      return send();
    }),
  });
  const watched = { ...sides, to: watch(sides.to), above: watch(sides.above) };
  return watched;
}

/** The calls of a copy, and of its repeats. */
const CALLS_PER_COPY = 4;

const BYTES_PER_STEP = 256 * 1024 * 1024;

/** What the source lacks may have been missing there all along. Otherwise it was erased after its log was copied. */
async function requireStillNamed({ from }: Sides, missing: readonly string[]): Promise<void> {
  // safeguard: fork-attachment-erased
  if ((await unnamedAmong(from, missing)).size === 0) return;
  throw new HaversackError("history_changed", "An attachment was erased while its session was forked. Start again.");
}

/** The files' copies of attachments that the fork leaves out, or that have just been erased, would be there for good. */
async function dropCopies({ from, to }: Sides, leftOut: readonly Listed[]): Promise<void> {
  const [{ ids: released }, { objects }] = await Promise.all([
    readReleases(from),
    to.bucket.list({ prefix: markerOf(COPIES) }),
  ]);
  const stale = await inParallel(objects, async ({ key }) => {
    const attachment = leftOut.find(({ path }) => keyOf(copyPathOf(path)) === key);
    if (attachment) return (await findCopy(from, attachment))?.isUnchanged ?? true;
    const isReleased = [...released].some((id) => key.startsWith(keyOf(copyPathOf(`${id}/`))));
    return isReleased && !(await withoutClaims(from).bucket.head(key));
  });
  const keys = objects.filter((_, at) => stale[at]).map(({ key }) => key);
  const { clock } = to.runtime;
  const copies = await inParallel(keys, (key) => to.bucket.head(key));
  // A PUT of the fork's that got no answer would bring the file back.
  if (copies.some((copy) => doubtsOf(copy, clock.now()).length > 0)) await clock.sleep(DELETE_LANDS_MS);
  await to.bucket.delete(keys, { once: true });
}

/**
 * One step of copying the attachments that the target's logs name. It starts once those are copied, since a message is
 * stored after its attachments. `whole` tells whether parts of the target are whole by the end of this step.
 */
export async function copyAttachments(
  sides: Sides,
  _: ForkOptions,
  place: string,
  whole: (...parts: PartName[]) => Promise<boolean>,
): Promise<string | undefined> {
  const { from, to } = sides;
  // safeguard: fork-logs-first
  const isReady = await whole("history", "state", "files");
  const sawAll = isReady && place === "";
  // An erasure leaves its note for longer than a fork may rest between two steps.
  const hasAny = place.startsWith(BEGUN) || touched.has(sides) || (!sawAll && (await hasAttachments(from)));
  if (!hasAny) return isReady ? undefined : NONE_YET;
  if (!isReady) return BEGUN;

  const [source, target] = await Promise.all([listAttachments(from), listAttachments(to)]);
  const copied = new Set(target.map(({ path }) => path));
  const present = new Set([...source, ...target].map(({ id }) => id));
  const stored = sidesAt(sides, SESSION_PARTS.attachments);
  // An erasure may put its claim in an attachment's place after the listing.
  const contents = { ...stored, from: withoutClaims(stored.from) };
  let after = place.startsWith(BEGUN) ? place.slice(BEGUN.length) : "";
  let bytes = 0;
  for await (const log of logsOf(to, after)) {
    const named = await namedBy(log);
    const due = source.filter(({ id, path }) => named.has(id) && !copied.has(path));
    const batch = due.slice(0, from.budget.affords(CALLS_PER_COPY)).filter(({ size }) => {
      bytes += size;
      return bytes - size < BYTES_PER_STEP;
    });
    const vanished = await inParallel(batch, async (each) => ((await copyFile(contents, [each])) ? [] : [each.id]));
    await requireStillNamed(sides, [...vanished.flat(), ...[...named].filter((id) => !present.has(id))]);
    if (batch.length < due.length) return BEGUN + after;
    for (const { path } of batch) copied.add(path);
    after = log.withinSession;
    if (from.budget.isSpent) return BEGUN + after;
  }
  const leftOut = source.filter(({ path }) => !copied.has(path));
  await dropCopies(sides, leftOut);
  return undefined;
}
