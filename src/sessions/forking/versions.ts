import type { ObjectInfo } from "../../bucket/bucket.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { ForkOptions } from "../../contract/store.ts";
import { checkDirectories, refuseClash } from "../../files/clash.ts";
import { markExecutable, unmark } from "../../files/modes.ts";
import { inParallel } from "../../files/parallel.ts";
import { ancestorsOf } from "../../files/paths.ts";
import { rootOf } from "../../files/versions/digests.ts";
import { openKept } from "../../files/versions/kept.ts";
import { firstFound, notesIn, pathIn } from "../../files/versions/notes.ts";
import { EXECUTABLE_STATE, isMode } from "../../files/versions/tracked-modes.ts";
import { isMarker, keyOf, VERSIONS } from "../../layout/keys.ts";
import { ABSENT, CONTENTS, EXPIRED, type Note, parseVersionKey } from "../../layout/version-keys.ts";
import { copyFile, replaceFile } from "./file.ts";
import { type LeftOut, labelsLeftOut } from "./left-out.ts";
import type { Sides } from "./sides.ts";
import { BYTES_PER_STEP, copyWorkspace, holdForCopies } from "./workspace.ts";

// Versions are copied after the files. A change is noted before it is made, so none that the copy shows is missed.

/** A note, its contents, a look at the path and its directories, and the write. */
const CALLS_EACH = 8;

/** What the files of labels that are left out are removed in, before any is put back, and then all the rest. */
type Pass = "removals" | "copies";

const PLACE = /^(removals|copies) (.*)$/s;

/** Each file's changes among those to undo, oldest first. One on a later page is older still, and has the last word. */
function changesToUndo(objects: readonly ObjectInfo[], { undone }: LeftOut): Note[][] {
  const notes = notesIn(objects.filter(({ key }) => key.startsWith(CONTENTS))).filter(({ label }) => undone.has(label));
  const byFile = new Map<string, Note[]>();
  for (const note of notes) byFile.set(note.file, [note, ...(byFile.get(note.file) ?? [])]);
  return [...byFile.values()];
}

/** Makes a path of the fork as it was before these changes, unless a later file or directory is in its way. */
async function revert(sides: Sides, notes: readonly Note[]): Promise<void> {
  const { from, to } = sides;
  // Contents without a note are of a change that was never made.
  const { path, note } =
    (await firstFound(notes, (note) => pathIn(from.bucket, note).then((path) => (path ? { path, note } : null)))) ?? {};
  if (!path || !note) return;
  if (isMode(note.file)) return markExecutable(to.bucket, path, note.before === EXECUTABLE_STATE);
  if (note.before === ABSENT) {
    await Promise.all([to.bucket.delete([keyOf(path)], { once: true }), isMarker(path) || unmark(to.bucket, [path])]);
    return;
  }
  try {
    await (isMarker(path) ? checkDirectories(to, ancestorsOf(path)) : refuseClash(to, path));
  } catch (error) {
    if (hasCode(error, "is_a_directory", "not_a_directory")) return;
    throw error;
  }
  await replaceFile(sides, keyOf(path), () => openKept(from, note));
}

const labelOf = (key: string): string => parseVersionKey(key)?.label ?? key.slice(EXPIRED.length);

function refuseExpired(objects: readonly ObjectInfo[], { undone }: LeftOut): void {
  if (!objects.some(({ key }) => key.startsWith(EXPIRED) && undone.has(labelOf(key)))) return;
  const cause = "A reply after that position changed files, and its versions are no longer kept";
  throw new HaversackError("versions_expired", `${cause}. Fork at a later position, or without files.`);
}

/** One page of a pass. Returns the key to go on after. */
async function copyPage(sides: Sides, pass: Pass, after: string, leftOut: LeftOut): Promise<string | undefined> {
  const { bucket, budget } = sides.from;
  const prefix = pass === "removals" ? CONTENTS : VERSIONS;
  const page = await bucket.list({ prefix, after: after || undefined, limit: budget.affords(CALLS_EACH) });
  let bytes = 0;
  const objects = page.objects.filter(({ size }, index) => {
    bytes += size;
    return index === 0 || bytes <= BYTES_PER_STEP;
  });
  refuseExpired(objects, leftOut);
  const isKept = ({ key }: ObjectInfo): boolean => pass === "copies" && !leftOut.all.has(rootOf(labelOf(key)));
  const reverts = changesToUndo(objects, leftOut).filter(([first]) => pass === "copies" || first?.before === ABSENT);
  const release = await holdForCopies(sides, objects);
  try {
    await inParallel(reverts, (notes) => revert(sides, notes));
    await inParallel(objects.filter(isKept), (object) => copyFile(sides, [object]));
  } finally {
    release();
  }
  return objects.length < page.objects.length ? objects.at(-1)?.key : page.next;
}

/**
 * One step of copying a workspace with its versions, as `copyWorkspace` takes them. `options` are the fork's for the
 * session's own workspace, whose files then follow the position.
 */
export async function copyWithVersions(sides: Sides, place: string, options: ForkOptions): Promise<string | undefined> {
  const { bucket, budget } = sides.from;
  const hasVersions = async (): Promise<boolean> =>
    (await bucket.list({ prefix: VERSIONS, limit: 1 })).objects.length > 0;
  let [, pass, after = ""] = PLACE.exec(place) ?? [];
  if (!pass) {
    const isVersioned = hasVersions();
    isVersioned.catch(() => {});
    const next = await copyWorkspace(sides, place, isVersioned);
    if (next !== undefined) return next;
    // A reply that is left out may have made its first change since.
    if (!(await isVersioned) && (options.at === undefined || !(await hasVersions()))) return undefined;
    pass = options.at === undefined ? "copies" : "removals";
    if (budget.isSpent) return `${pass} `;
  }
  const leftOut = await labelsLeftOut(sides.from, options);
  do {
    const next = await copyPage(sides, pass as Pass, after, leftOut);
    if (next === undefined && pass === "copies") return undefined;
    [pass, after] = next === undefined ? ["copies", ""] : [pass, next];
  } while (!budget.isSpent);
  return `${pass} ${after}`;
}
