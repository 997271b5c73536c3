import type { Bucket, ObjectInfo } from "../../bucket/bucket.ts";
import { listPages } from "../../bucket/listing.ts";
import { toText } from "../../contract/bytes.ts";
import { HaversackError } from "../../contract/errors.ts";
import { expiredKey, type Note, noteKey, notesOf, parseVersionKey, pastNotesOn } from "../../layout/version-keys.ts";
import { digestOfLabel } from "./digests.ts";

import { modeKeyOf } from "./tracked-modes.ts";

/** A label's changes to one file, newest first. */
export type Run = [Note, ...Note[]];

export const notesIn = (objects: readonly ObjectInfo[]): Note[] =>
  objects.flatMap(({ key }) => parseVersionKey(key) ?? []);

export const oldestIn = (run: Run): Note => run.at(-1) ?? run[0];

// A note whose PUT landed after it was withdrawn has no contents. The attempt that took its place has the same ones.

/** The note, and then the run's other changes that started from the same state. */
export const startingAs = (note: Note, run: Run): Note[] => [
  note,
  ...run.filter((other) => other !== note && other.before === note.before).reverse(),
];

/** The changes that led to the run's last state, newest first. */
export const endsOf = (run: Run): Note[] => run.filter(({ after }) => after === run[0].after);

/** What `find` gives for the first of the notes for which it gives anything. */
export async function firstFound<T>(
  notes: readonly Note[],
  find: (note: Note) => Promise<T | null | undefined>,
): Promise<T | undefined> {
  for (const note of notes) {
    const found = await find(note);
    if (found) return found;
  }
  return undefined;
}

export const cancelsOut = (run: Run): boolean => oldestIn(run).before === run[0].after;

/** The runs of the next `count` files after the file `after`, each with that of its bit, and whether more follow. */
export async function listRuns(bucket: Bucket, label: string, after: string, count: number): Promise<[Run[], boolean]> {
  const digest = digestOfLabel(label);
  const runs: Run[] = [];
  const seen = new Set<string>();
  const request = { prefix: notesOf(digest), after: after ? pastNotesOn(digest, after) : undefined };
  for await (const { objects } of listPages(bucket, request)) {
    for (const note of notesIn(objects)) {
      const last = runs.at(-1);
      // A note that was dated again keeps its nonce, and the PUT under its first date may have landed late.
      if (seen.has(note.file + note.nonce)) continue;
      seen.add(note.file + note.nonce);
      if (last?.[0].file === note.file) last.push(note);
      else if (runs.length >= count && !(last && note.file === modeKeyOf(last[0].file))) return [runs, true];
      else runs.push([note]);
    }
  }
  return [runs, false];
}

/** Call it after reading the notes: the sweep marks a label before it removes any. */
export async function refuseExpired(bucket: Bucket, label: string): Promise<void> {
  // safeguard: expired-is-said
  if (!(await bucket.head(expiredKey(digestOfLabel(label))))) return;
  const message = `The versions of "${label}" have expired or were erased, so its changes can be neither shown nor undone.`;
  throw new HaversackError("versions_expired", message);
}

/** Undefined if the note has been removed since it was listed. */
export async function pathIn(bucket: Bucket, note: Note): Promise<string | undefined> {
  const object = await bucket.get(noteKey(note));
  return object ? toText(await object.bytes()) : undefined;
}
