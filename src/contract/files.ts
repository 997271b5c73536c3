import type { Bytes, Content } from "./bytes.ts";
import type { PageOptions, Precondition, Progress, StepOptions } from "./calls.ts";
import type { FileLinkOptions, Link } from "./links.ts";
import type { Versioned } from "./versions.ts";

/** A file as a write left it. Its `version` is what a later `ifVersion` names. */
export interface WrittenFile {
  path: string;
  size: number;
  version: string;
}

/** What is known of a file without reading it. */
export interface FileInfo extends WrittenFile {
  contentType: string;
  /** ISO 8601. */
  modifiedAt: string;
}

/** Conditions and settings for writing one file. */
export interface WriteOptions extends Precondition {
  /** Taken from the file's extension by default. */
  contentType?: string;
  /** A stream's length, if known. */
  size?: number;
  onProgress?: (sentBytes: number) => void;
  /** Called as a large file's parts are stored. With it, an upload that fails is kept, so that it can be resumed. */
  onCheckpoint?: (checkpoint: Checkpoint) => void;
  /** Goes on with an upload. Give the whole content again: parts that are already stored are not sent. */
  resume?: Checkpoint;
  signal?: AbortSignal;
}

/** The receipt for one part of an upload, which `complete` needs. */
export interface UploadedPart {
  etag: string;
  size: number;
}

/** How far an upload got. Plain data, so it can be saved as JSON. */
export interface Checkpoint {
  upload: string;
  parts: (UploadedPart & { sha256?: string })[];
}

/** A file sent in parts. `write` does this by itself; these are its steps. */
export interface Uploads {
  /** Returns the upload's id. A condition is checked now, and again, atomically, on completion. */
  start(path: string, options?: Pick<WriteOptions, "ifAbsent" | "ifVersion" | "contentType" | "size">): Promise<string>;
  /** Parts count from 1, and all but the last hold `PART_BYTES`. */
  putPart(path: string, upload: string, number: number, content: Content, size: number): Promise<UploadedPart>;
  /** `parts` are in order. Safe to repeat. */
  complete(path: string, upload: string, parts: readonly UploadedPart[]): Promise<WrittenFile>;
  abort(path: string, upload: string): Promise<void>;
}

/** Bytes `offset` to `offset + length`, or the last `suffix` bytes. */
export type ByteRange = { offset: number; length?: number } | { suffix: number };

/** Which bytes of a file to read, and of which version. */
export interface ReadOptions {
  range?: ByteRange;
  /** Throw `precondition_failed` unless the file has this version. */
  ifVersion?: string;
  /** An earlier version, as `versions` names it. The answer is null once that is no longer kept. */
  version?: string;
}

/** A file being read. Use one of `body`, `bytes()` and `text()`, once. `size` is the whole file's. */
export interface FileContent extends FileInfo {
  range?: { offset: number; length: number };
  readonly body: ReadableStream<Uint8Array>;
  bytes(): Promise<Bytes>;
  text(): Promise<string>;
}

/** Which lines of a text file to read; all by default. */
export interface LineWindowOptions {
  /** From 1, inclusive. */
  startLine?: number;
  endLine?: number;
  /** Characters to skip in the first line, to go on with one that was cut. */
  column?: number;
  maxCharacters?: number;
}

/** Some numbered lines of a text file. */
export interface LineWindow {
  version: string;
  totalLines: number;
  /** Without their line ends. */
  lines: { line: number; text: string }[];
  /** Where to go on, when `maxCharacters` cut the window. */
  next?: { startLine: number; column: number };
}

/**
 * Line edits come first, so their numbers refer to the file as it was before the call; an empty `newText` deletes the
 * line. The others follow in order, each on the result of the last. Appends alone create a file that is missing.
 */
export type Edit =
  | { oldText: string; newText: string; replaceAll?: boolean }
  | { line: number; newText: string; expectedText?: string }
  | { append: string };

/** The file's version after an edit, and how many replacements were made. */
export interface EditResult {
  version: string;
  replacements: number;
}

/** Which entries of a directory to list. */
export interface ListOptions extends PageOptions {
  /** True by default when there is a glob. */
  recursive?: boolean;
  /** A pattern without a slash matches names at any depth. */
  glob?: string;
  /** Tell which files are executable, for one more request in the same round trip. */
  modes?: boolean;
}

/** A file or directory in a listing. Only a file has a size, a version and a time. */
export interface DirectoryEntry {
  /** Relative to the listed directory. */
  name: string;
  type: "file" | "directory";
  size?: number;
  version?: string;
  modifiedAt?: string;
  /** Only in a listing with `modes`. */
  executable?: true;
  /** Why Haversack cannot address this name, which another tool wrote. */
  invalid?: string;
}

/** One page of a directory's entries. */
export interface Listing extends Progress {
  entries: DirectoryEntry[];
  /** Changes when anything on this page does. */
  version: string;
}

/** What to look for in a workspace's text files, and where. */
export interface SearchQuery extends PageOptions {
  /** RE2 syntax, matched line by line. */
  pattern: string;
  literal?: boolean;
  caseSensitive?: boolean;
  /** A directory or one file. */
  path?: string;
  glob?: string;
  /** "fnmatch" reads the glob as Python does, ignoring case: `*` crosses folders, and braces are plain text. */
  globSyntax?: "default" | "fnmatch";
  /** False leaves out the files in subdirectories. */
  recursive?: boolean;
  /** Lines to include on each side of a match. */
  context?: number;
}

/** The lines of one file that a search matched. Lines count from 1. */
export interface FileMatches {
  path: string;
  snippet: string;
  matches: { line: number; text: string; before?: string[]; after?: string[] }[];
}

/** One page of a search of files. */
export interface SearchResults extends Progress {
  results: FileMatches[];
  /** Files that were not searched, binary ones aside. */
  skipped?: { path: string; reason: string }[];
}

/** One file of a `writeMany`. */
export interface FileToWrite extends Precondition {
  path: string;
  content: string | Uint8Array;
  contentType?: string;
}

/** Settings for a copy or a move. */
export interface TransferOptions extends StepOptions {
  /** Replace files at the destination; refused with `already_exists` by default. */
  overwrite?: boolean;
}

/** A tree of files: a session's own, or a shared one. Paths are relative to its root. */
export interface Workspace extends Versioned {
  /** The same files. What a change through this handle replaces is kept, and the change is noted under the label. */
  track(label: string): TrackedWorkspace;
  readonly uploads: Uploads;
  /** Creates or replaces a file of any size up to the limit. */
  write(path: string, content: Content, options?: WriteOptions): Promise<WrittenFile>;
  /** Checks all the files, and then stores them. An outage or a race can leave only some stored. */
  writeMany(files: readonly FileToWrite[]): Promise<WrittenFile[]>;
  /** Null when there is no such file. */
  read(path: string, options?: ReadOptions): Promise<FileContent | null>;
  /** In the order asked, with null for each missing file. */
  readMany(paths: readonly string[]): Promise<((FileInfo & { content: Bytes }) | null)[]>;
  /** Some lines of a text file. Null when there is no such file. */
  readLines(path: string, options?: LineWindowOptions): Promise<LineWindow | null>;
  /** A file's facts without its content. Null for a directory or a missing path. */
  stat(path: string): Promise<(FileInfo & { executable?: true }) | null>;
  /** Sets or clears a file's executable bit, which then outlasts writes and edits. The version stays. */
  setExecutable(path: string, executable: boolean): Promise<void>;
  /** Applies all the edits or none. Concurrent edits are retried, so each lands. */
  edit(path: string, edits: readonly Edit[], options?: Pick<Precondition, "ifVersion">): Promise<EditResult>;
  /** Deletes a file. False for a directory or a missing path, unless `ifVersion` is given: then that is refused. */
  delete(path: string, options?: Pick<Precondition, "ifVersion">): Promise<boolean>;
  /** Null when there is no such directory. The root always exists. */
  list(path?: string, options?: ListOptions): Promise<Listing | null>;
  /** Makes a directory and its ancestors. It stays while it is empty. */
  createDirectory(path: string): Promise<void>;
  /** Removes an empty directory. False for the root, a missing path, a file, or a directory that holds anything. */
  deleteDirectory(path: string): Promise<boolean>;
  /** Like `deleteDirectory`, but throws the reason; with `recursive` it removes the contents too. */
  removeDirectory(path: string, options?: StepOptions & { recursive?: boolean }): Promise<Progress>;
  /** Copies a file or a directory. */
  copy(from: string, to: string, options?: TransferOptions): Promise<Progress>;
  /** Copies, then deletes what is unchanged, so that neither an interruption nor another writer loses anything. */
  move(from: string, to: string, options?: TransferOptions): Promise<Progress>;
  /** One page of the lines that match. The search is complete only when there is no cursor. */
  search(query: SearchQuery): Promise<SearchResults>;
  /** Signs a URL for a file, a directory or an upload. It works without a token until it expires. */
  link(path: string, options?: FileLinkOptions): Promise<Link>;
  /** A directory as a zip archive. */
  zip(path?: string): Promise<ReadableStream<Uint8Array>>;
}

/** A workspace whose changes are noted under a label. */
export type TrackedWorkspace = Workspace & {
  /** False if nothing has been changed through this handle. A change that failed may count. It makes no request. */
  mayHaveChanged(): boolean;
};
