import { digestOf } from "../../wire/digest.ts";

// How keys name labels and paths.

const HASH_LENGTH = 24;

/**
 * It has the bits of the mark that a log keeps of a removed entry with that id, so erasing the entry finds the label.
 * The digests of its undos and redos start with it, and so go with it.
 */
export function digestOfLabel(label: string): string {
  const root = label.replace(/^(undo:|redo:)+/, "");
  return digestOf(["id", root]).slice(0, HASH_LENGTH) + (root === label ? "" : digestOf(label).slice(0, 12));
}

/** The digest of the label whose undo or redo this may be. */
export const rootOf = (digest: string): string => digest.slice(0, HASH_LENGTH);

export const undoLabelOf = (label: string): string => `undo:${label}`;
export const redoLabelOf = (label: string): string => `redo:${label}`;

const DEEPEST = 10;

/** What the file keys of all paths in a directory start with. Below its deepest level, those of neighbours do too. */
export const directoryKeyOf = (directory: string): string =>
  directory
    .split("/")
    .filter(Boolean)
    .slice(0, DEEPEST)
    .map((name) => digestOf(name).slice(0, 6))
    .join("");

/** Stands for a path, which might not fit in a longer key. */
export const fileKeyOf = (path: string): string =>
  `${directoryKeyOf(path.replace(/[^/]*$/, ""))}-${digestOf(path).slice(0, HASH_LENGTH)}`;
