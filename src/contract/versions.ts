import type { PageOptions, Progress, StepOptions } from "./calls.ts";

/** What a label did to one path, all told. A directory's path ends in a slash. */
export interface FileChange {
  path: string;
  kind: "added" | "modified" | "deleted";
  /** A unified diff, where both sides are text of up to 1 MiB. */
  diff?: string;
}

/** Which page of a label's changes to get. */
export interface ChangesOptions extends PageOptions {
  /** False leaves the diffs out, and reads no content. */
  diff?: boolean;
}

/** One page of a label's changes. */
export interface Changes extends Progress {
  changes: FileChange[];
}

/** Settings for an undo or a redo. */
export interface UndoOptions extends StepOptions {
  /** Also replace what someone has changed since. That is kept as a version too. */
  force?: boolean;
}

/** What an undo or a redo did. A path that was already as it should be is in neither list. */
export interface UndoResult extends Progress {
  restored: string[];
  /** Left as they are: changed since, in the way of a file or directory, or deleted with their versions. */
  conflicts: string[];
}

/** A file as it was before a tracked change. */
export interface FileVersion {
  /** Give it to `read` or `link` as their `version`. */
  version: string;
  size: number;
  contentType: string;
  /** The label of the change that replaced or deleted it. */
  label: string;
  /** ISO 8601. */
  replacedAt: string;
}

/** One page of a file's earlier versions, newest first. */
export interface FileVersions extends Progress {
  versions: FileVersion[];
}

/** A workspace's memory of what was changed in it. A label is any id, and may be used again. */
export interface Versioned {
  /** What the label changed, undone or not. Throws `versions_expired` once some of it is no longer kept. */
  changes(label: string, options?: ChangesOptions): Promise<Changes>;
  /**
   * Puts back what the label changed. Safe to repeat. It is itself tracked: under this handle's label, or else under
   * `undo:` and the label. Throws `versions_expired` as `changes` does.
   */
  undo(label: string, options?: UndoOptions): Promise<UndoResult>;
  /** Takes back the last undo of the label that a handle without a label made. It is tracked in the same way. */
  redo(label: string, options?: UndoOptions): Promise<UndoResult>;
  /** What tracked changes have replaced at this path, newest first. */
  versions(path: string, options?: PageOptions): Promise<FileVersions>;
  /** Erases all that is kept for the label, and for its undos and redos. The files stay as they are. */
  eraseVersions(label: string, options?: StepOptions): Promise<Progress>;
}
