import { intercept } from "../../bucket/wrappers/intercept.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { ForkOptions } from "../../contract/store.ts";
import { inParallel } from "../../files/parallel.ts";
import { type PartName, SESSION_PARTS } from "../../layout/parts.ts";
import { copyFile } from "../forking/file.ts";
import { type Sides, sidesAt } from "../forking/sides.ts";
import { hasAttachments, type Listed, listAttachments } from "./contents.ts";
import { findCopy } from "./copies.ts";
import { idsIn, logsOf, namedBy, unnamedAmong } from "./names.ts";

/** A place is this mark, and then the prefix of the last log whose attachments are all copied. */
const BEGUN = ">";

/** The place of a fork whose logs take several steps, and that has seen no attachment so far. */
const NONE_YET = "none";

/** The steps that have copied a reference. */
const naming = new WeakSet<Sides>();

/** For copying logs. A fork of one step then learns whether they name any attachment without a call. */
export function watchingReferences(sides: Sides): Sides {
  const bucket = intercept(sides.to.bucket, ({ body }, send) => {
    if (body instanceof Uint8Array && !naming.has(sides) && idsIn({ bytes: body }).length > 0) naming.add(sides);
    return send();
  });
  return { ...sides, to: { ...sides.to, bucket } };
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

/** The files' copies of attachments that the fork leaves out would be there for good. */
async function dropCopies({ from, to }: Sides, leftOut: readonly Listed[]): Promise<void> {
  const stale = await inParallel(leftOut, async (attachment) => {
    const copy = await findCopy(from, attachment);
    return copy?.isUnchanged ? [copy.key] : [];
  });
  await to.bucket.delete(stale.flat(), { once: true });
}

/**
 * One step of copying the attachments that the target's logs name. It starts once those are copied, since a message is
 * stored after its attachments. `whole` tells whether parts of the target are whole by the end of this step.
 */
export async function copyAttachments(
  sides: Sides,
  { at }: ForkOptions,
  place: string,
  whole: (...parts: PartName[]) => Promise<boolean>,
): Promise<string | undefined> {
  const { from, to } = sides;
  // safeguard: fork-logs-first
  const hasLogs = await whole("history", "state");
  const sawAll = hasLogs && place === "" && at === undefined;
  // An erasure leaves its note for longer than a fork may rest between two steps.
  const hasAny = place.startsWith(BEGUN) || naming.has(sides) || (!sawAll && (await hasAttachments(from)));
  if (!hasAny) return hasLogs ? undefined : NONE_YET;
  if (!hasLogs || !(await whole("files"))) return BEGUN;

  const [source, target] = await Promise.all([listAttachments(from), listAttachments(to)]);
  const copied = new Set(target.map(({ path }) => path));
  const present = new Set([...source, ...target].map(({ id }) => id));
  const contents = sidesAt(sides, SESSION_PARTS.attachments);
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
