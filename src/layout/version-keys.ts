import { VERSIONS } from "./keys.ts";

// A tracked change is two immutable objects, and the key of each gives the other's: a note under its label, which holds
// the path, and its contents under that path.

export const NOTES = `${VERSIONS}labels/`;
export const CONTENTS = `${VERSIONS}contents/`;
/** An empty object here stands for a label of which something has expired. */
export const EXPIRED = `${VERSIONS}expired/`;

/** The state of a path at which there is nothing. */
export const ABSENT = "0";

/** What the keys say of one tracked change. */
export interface Note {
  /** A digest, as are the two states. */
  label: string;
  /** A digest of the path, which starts with one of its directory. */
  file: string;
  /** Microseconds since the epoch. It orders the changes of one path, whatever the replicas' clocks say. */
  time: number;
  before: string;
  after: string;
  /** How many bytes the change replaced. Its contents start with them. */
  size: number;
  nonce: string;
}

const END_OF_TIME = 9_000_000_000_000_000;

/** The newest sorts first. */
function nameOf({ time, before, after, size, nonce }: Note): string {
  return [String(END_OF_TIME - time).padStart(16, "0"), before, after, size, nonce].join(".");
}

export const notesOf = (label: string): string => `${NOTES}${label}/`;
export const contentsOf = (file: string): string => `${CONTENTS}${file}.`;
export const noteKey = (note: Note): string => `${notesOf(note.label)}${note.file}.${nameOf(note)}`;
export const contentsKey = (note: Note): string => `${contentsOf(note.file)}${nameOf(note)}.${note.label}`;
export const expiredKey = (label: string): string => EXPIRED + label;

/** Sorts just after every note of a label on one file, since "~" follows every digit. */
export const pastNotesOn = (label: string, file: string): string => `${notesOf(label)}${file}.~`;

const NAME = String.raw`(?<file>[0-9a-f]*-[0-9a-f]+x?)\.(?<age>\d{16})\.(?<before>\w+)\.(?<after>\w+)\.(?<size>\d+)\.(?<nonce>\w+)`;
const NOTE_KEY = new RegExp(`^${NOTES}(?<label>[0-9a-f]+)/${NAME}$`);
const CONTENTS_KEY = new RegExp(`^${CONTENTS}${NAME}\\.(?<label>[0-9a-f]+)$`);

/** The change that a note or its contents belong to. */
export function parseVersionKey(key: string): Note | undefined {
  const groups = (NOTE_KEY.exec(key) ?? CONTENTS_KEY.exec(key))?.groups;
  if (!groups) return undefined;
  const { label = "", file = "", age, before = "", after = "", size, nonce = "" } = groups;
  return { label, file, time: END_OF_TIME - Number(age), before, after, size: Number(size), nonce };
}
