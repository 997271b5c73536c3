import type { Bucket } from "../../bucket/bucket.ts";
import type { Budget, Step } from "../../bucket/budget.ts";
import { listPages } from "../../bucket/listing.ts";
import type { Folder } from "../../bucket/scope.ts";
import { isMarker, segmentIn } from "../../layout/keys.ts";
import { CONTENTS, contentsKey, contentsOf, EXPIRED, NOTES, type Note, noteKey } from "../../layout/version-keys.ts";
import { inParallel } from "../parallel.ts";
import { directoryPrefix } from "../paths.ts";
import { digestOfLabel, directoryKeyOf, fileKeyOf, rootOf } from "./digests.ts";
import { notesIn, pathIn } from "./notes.ts";

/** Contents go first, so that a repeat still finds them by their notes. */
export async function eraseNotes(bucket: Bucket, notes: readonly Note[]): Promise<void> {
  await bucket.delete(notes.map(contentsKey));
  await bucket.delete(notes.map(noteKey));
}

/** Erases the notes whose labels' digests start so, until the budget is spent. True when none is left. */
async function eraseUnder(bucket: Bucket, digest: string, budget?: Budget): Promise<boolean> {
  for await (const { objects, next } of listPages(bucket, { prefix: NOTES + digest })) {
    await eraseNotes(bucket, notesIn(objects));
    if (next && budget?.isSpent) return false;
  }
  return true;
}

/** One step of erasing a label with its undos and redos; true when nothing is left. */
export async function eraseLabel({ bucket, budget }: Step<Folder>, label: string): Promise<boolean> {
  const digest = digestOfLabel(label);
  if (!(await eraseUnder(bucket, digest, budget))) return false;
  const { objects } = await bucket.list({ prefix: EXPIRED + digest });
  await bucket.delete(objects.map(({ key }) => key));
  return true;
}

/** A listing each serves this many labels. One of all the notes serves more. */
const FEW_LABELS = 8;

/** Erases labels, given as digests, with their undos and redos. */
export async function eraseLabels(bucket: Bucket, labels: readonly string[]): Promise<void> {
  const going = new Set(labels);
  if (going.size <= FEW_LABELS) {
    await inParallel([...going], (label) => eraseUnder(bucket, label));
    return;
  }
  for await (const { objects } of listPages(bucket, { prefix: NOTES }))
    await eraseNotes(
      bucket,
      notesIn(objects).filter(({ label }) => going.has(rootOf(label))),
    );
}

/** The digests of the labels for which anything is kept, if only for an undo. */
export async function listLabels(bucket: Bucket): Promise<Set<string>> {
  const labels = new Set<string>();
  for await (const { prefixes } of listPages(bucket, { prefix: NOTES, shallow: true }))
    for (const folder of prefixes) labels.add(rootOf(segmentIn(NOTES, folder)));
  return labels;
}

// A path's notes hold none of its text. They stay, so that an undo can name the file that it cannot bring back.

/** The changes to these paths that have contents. One listing serves neighbours. */
export async function versionsOf(bucket: Bucket, paths: readonly string[]): Promise<Note[]> {
  const files = new Set(paths.filter((path) => !isMarker(path)).map(fileKeyOf));
  const [first, last = first] = [...files].sort().filter((_, index) => index === 0 || index === files.size - 1);
  if (first === undefined || last === undefined) return [];
  const parting = [...first].findIndex((character, index) => character !== last[index]);
  const prefix = parting < 0 ? contentsOf(first) : CONTENTS + first.slice(0, parting);
  const notes: Note[] = [];
  for await (const { objects } of listPages(bucket, { prefix }))
    notes.push(...notesIn(objects).filter(({ file }) => files.has(file)));
  return notes;
}

/** Erases what those of the changes replaced that were made to one of the paths. */
export function eraseContents(bucket: Bucket, notes: readonly Note[], paths: readonly string[]): Promise<void> {
  const files = new Set(paths.map(fileKeyOf));
  return bucket.delete(notes.filter(({ file }) => files.has(file)).map(contentsKey));
}

/** Erases the versions of every path in a directory, from the key `after` on. Returns where to go on, if more is left. */
export async function eraseVersionsIn(
  { bucket, budget }: Step<Folder>,
  directory: string,
  after: string,
): Promise<string | undefined> {
  const prefix = CONTENTS + directoryKeyOf(directory);
  const page = await bucket.list({ prefix, after: after ? prefix + after : undefined, limit: budget.affords(1) });
  const notes = notesIn(page.objects);
  // Directories can share a key, so each file's note says where it lies. Contents without a note are of no use.
  const inside = await inParallel([...new Map(notes.map((note) => [note.file, note])).values()], async (note) =>
    ((await pathIn(bucket, note))?.startsWith(directoryPrefix(directory)) ?? true) ? note.file : undefined,
  );
  await bucket.delete(notes.filter(({ file }) => inside.includes(file)).map(contentsKey));
  return page.next?.slice(prefix.length);
}
