import type { Workspace } from "../contract/files.ts";

/** What a folder is synced with: a session, or any workspace under a name that you give to no other. */
export interface SyncSource {
  readonly id: string;
  readonly files: Workspace;
  /** Tells a session from an earlier one with its id. */
  info?(): Promise<{ createdAt: string } | null>;
}

/** One thing that a sync did, or in a dry run would do. */
export interface SyncChange {
  /** A directory's ends in a slash. */
  path: string;
  /** The side that was changed. */
  side: "bucket" | "folder";
  kind: "added" | "modified" | "deleted" | "mode";
}

/** What `sync` takes. */
export interface SyncOptions {
  /** `push` changes only the bucket, and `pull` only the folder. Both ways by default. */
  direction?: "both" | "push" | "pull";
  /** Say what would be done, and change nothing. */
  dryRun?: boolean;
  /** Patterns to leave alone, as in a `.gitignore` at the top of the folder. No such file can take them back. */
  ignore?: readonly string[];
  /** Called after each change, with how many are done and how many are known so far. */
  onProgress?: (change: SyncChange, done: number, total: number) => void;
  signal?: AbortSignal;
}

/** What a sync did. The sides agree unless `failed` names something. */
export interface SyncReport {
  changes: SyncChange[];
  /** Changed on both sides. The bucket's version has kept `path`, and the folder's is at `copy`. */
  conflicts: { path: string; copy: string }[];
  /** Links, special files, and names that the other side cannot hold. Ignored paths are not listed. */
  skipped: { path: string; reason: string }[];
  /** Left as it was, for the next sync to try again. */
  failed: { path: string; reason: string }[];
}

export const DIRECTORY = "directory";

export interface LocalFile {
  size: number;
  /** MD5, which is also the version on most stores. */
  hash: string;
  executable: boolean;
  /** Differs once the file has been touched. */
  stamp: string;
  /** The file is old enough that no later change can have the same stamp. */
  isSettled: boolean;
}

export interface StoredFile {
  size: number;
  version: string;
  executable: boolean;
}

/** A file as both sides last agreed on it. Each has its own bit, since not every disk keeps one. */
export interface SyncedFile {
  version: string;
  hash: string;
  executable: Record<SyncChange["side"], boolean>;
  /** While the file has this stamp, it need not be read. */
  stamp?: string;
}

export type Tree<File> = Map<string, File | typeof DIRECTORY>;

export const fileAt = <File>(tree: Tree<File>, path: string): File | undefined => {
  const entry = tree.get(path);
  return entry === DIRECTORY ? undefined : entry;
};

/** One side as it was found. */
export interface Side<File> {
  tree: Tree<File>;
  /** What is there and is not synced. The other side leaves these paths alone too, with all that is below them. */
  leftOut: Set<string>;
}
