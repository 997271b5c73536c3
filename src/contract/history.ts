import type { Content } from "./bytes.ts";
import type { PageOptions, Progress } from "./calls.ts";
import type { Link, LinkLifetime } from "./links.ts";

/** The name of the log that `session.history()` opens when it is given none. */
export const MAIN_LOG = "main";

/** The version of a log that nothing was ever written to. */
export const EMPTY_VERSION = "0";

/** What a write did. Positions count from 0. */
export interface Commit {
  /** Position of the first entry added. */
  first: number;
  /** The log's new length. */
  count: number;
  version: string;
  /** The id of the branch in which the write kept what it displaced, if it kept anything. */
  branch?: string;
}

/** Makes a write safe to send again when its answer was lost. */
export interface RetryOptions {
  /** A repeat with the same key and body is stored once and gets the same answer. */
  idempotencyKey?: string;
  /** On a repeat: milliseconds since the first attempt began. If the key may be forgotten, `outcome_unknown`. */
  retryAge?: number;
}

/** With `ifVersion`, an append throws `precondition_failed` unless the log still has that version. */
export interface AppendOptions extends RetryOptions {
  ifVersion?: string;
}

/** Puts `entries` in place of those that start at position `from`, if the log still has the version `ifVersion`. */
export interface Splice<T> extends RetryOptions {
  ifVersion: string;
  from: number;
  /** How many entries to remove; all to the end by default. */
  remove?: number;
  entries?: readonly T[];
  /** False answers sooner, and leaves the removed text in the bucket until later commits overwrite it. */
  erase?: boolean;
  /** Keeps the removed entries, all from `from` to the end, as a branch. It goes with neither `remove` nor `erase`. */
  keep?: boolean;
}

/** Entries that a splice or a switch has displaced, and that can be brought back. */
export interface Branch {
  id: string;
  /** The position that its first entry has once it is switched to. */
  position: number;
  count: number;
  /** The branch that it hangs on. Absent if it hangs on the log itself. */
  parent?: string;
  /** The `id` field of its first entry, if that has one. */
  firstId?: string;
  /** Whether it was written later than the entries that now stand in its place. */
  newer: boolean;
  /** When it was displaced, ISO 8601. It expires counting from then. */
  keptAt: string;
}

/** As the condition on a value: it exists, in whatever version. */
export const ANY_VERSION = "*";

/** Whose values a call names: the host's, by default, or those that Haversack's adapters keep for themselves. */
export type ValueSpace = "host" | "haversack";

/** A value to store beside a log's entries. */
export interface ValueWrite<V = unknown> {
  value: V;
  /** A fork leaves it out. */
  transient?: boolean;
  /** Makes it a lease of this many milliseconds, which is transient, and of which reads tell whether it has lapsed. */
  leaseMs?: number;
  /** It describes this many first entries, and goes when any of them is changed or removed. */
  upTo?: number;
}

/** A value as it is stored. */
export interface StoredValue<V = unknown> {
  value: V;
  /** Changes when this value is set, and with nothing else. */
  version: string;
  upTo?: number;
  /** Of a lease: whether it has certainly run out, even if the replicas' clocks are a minute apart. */
  lapsed?: boolean;
}

/** All that one commit can change. It takes effect whole or not at all. */
export interface Change<T, V = unknown> extends Partial<Splice<T>> {
  /** Makes this branch the log's end. What it displaces is kept, unless `keep` is false. `entries` come after it. */
  switchTo?: string;
  /** With `keep`: the branch starts here, and the entries from `from` up to here are only replaced, one for one. */
  keepFrom?: number;
  /** With `keep`: stands in the branch in place of its first entry. */
  keepAs?: T;
  /** Adds the newest alternative to the entries from `position` on, as they are after the rest of this change. */
  addBranch?: { position: number; entries: readonly T[] };
  /** Throws `entry_removed` if the `id` of one of `entries` was removed by a splice, or lies in a branch. */
  refuseRemoved?: boolean;
  space?: ValueSpace;
  /** The version that each of these values must have: `EMPTY_VERSION` for absent, `ANY_VERSION` for present. */
  ifValues?: Readonly<Record<string, string>>;
  /** The values to set. Null removes one. */
  values?: Readonly<Record<string, ValueWrite<V> | null>>;
  /** A run's events, in Haversack's own space only. `clear` comes first, and its text leaves the bucket after the answer. */
  journal?: { clear?: boolean; append?: readonly V[] };
}

/** What a commit did. */
export interface ChangeResult extends Commit {
  /** The version of every value that it set. */
  valueVersion: string;
}

/** What to read beside a window of entries. `last: 0` reads no entries. */
export interface SnapshotQuery extends HistoryWindow {
  space?: ValueSpace;
  /** The values to read; all of the space by default. */
  values?: readonly string[];
  /** Starts the window at the `upTo` of this value, such as a summary, or at 0 without one. Not with `from` or `last`. */
  afterValue?: string;
  /** Also lists the branches. */
  branches?: boolean;
  /** Also reads the journal, from this position to its end. */
  journalFrom?: number;
}

/** What a log holds beside its entries. */
export interface SnapshotParts<V = unknown> {
  values: Record<string, StoredValue<V>>;
  /** By position, and then oldest first. Empty unless asked for. */
  branches: Branch[];
  /** `count` is the whole journal's length. `events` is empty unless asked for. */
  journal: { events: V[]; count: number };
  /** The bucket format in which the log was created. */
  createdInFormat: number;
}

/** Entries, values, branches and journal, all as of one commit. */
export interface Snapshot<T, V = unknown> extends HistoryPage<T>, SnapshotParts<V> {}

/** How a merge recognises stored entries, and which of them it may replace. */
export interface MergeOptions extends RetryOptions {
  /** The top-level field that holds an entry's id; "id" by default. */
  idField?: string;
  /** Ids whose stored entries are to be replaced. */
  replace?: readonly string[];
  /** The version the caller loaded. While it is current, any entry that differs is replaced. */
  loadedVersion?: string;
  /**
   * For messages without ids: this many first entries are earlier turns, which are recognised by what they say and
   * added only if the log lacks them. The rest are appended. It goes with neither `idField` nor `replace`.
   */
  resent?: number;
}

/** The last N entries, or `limit` entries starting at `from`; all by default. */
export interface HistoryWindow {
  last?: number;
  from?: number;
  limit?: number;
}

/** A window of a log's entries, all from one version. */
export interface HistoryPage<T> {
  /** Oldest first. */
  entries: T[];
  /** Position of `entries[0]`. */
  first: number;
  /** The whole log's length. */
  count: number;
  version: string;
}

/** A window as JSONL, each line ending in `\n`. */
export interface HistoryStream extends Omit<HistoryPage<never>, "entries"> {
  /** How many lines `body` will yield. */
  length: number;
  body: ReadableStream<Uint8Array>;
}

/** What is known of a log without reading its entries. */
export interface LogInfo {
  name: string;
  count: number;
  version: string;
  /** Time of the last change, ISO 8601. */
  updatedAt: string;
}

/** Where following a log starts, and what ends it. */
export interface FollowOptions {
  /** A version or an event's cursor. By default only what is appended from now on; `EMPTY_VERSION` for everything. */
  after?: string;
  signal?: AbortSignal;
}

/** `reset` says that entries were changed or removed: reload the first `count`. Following goes on from there. */
export type FollowEvent<T> =
  { type: "entry"; entry: T; position: number; cursor: string } | { type: "reset"; count: number; cursor: string };

/** What to look for in a history. */
export interface TextQuery extends PageOptions {
  /** Words that must all occur in one entry, whatever their case. Double quotes make a phrase. */
  text: string;
}

/** An entry that a search matched. */
export interface HistoryMatch {
  position: number;
  /** The message's own id and role, if it has them. */
  id?: string;
  role?: string;
  /** Up to 200 characters around the match. */
  preview: string;
  /** Where the words lie in the preview, in order: `preview.slice(start, end)` is one. */
  highlights?: { start: number; end: number }[];
}

/** Newest first. A page is short only at the end, or when its call has read as much as one may. */
export interface HistoryMatches<M = HistoryMatch> extends Progress {
  matches: M[];
}

/** What a log offers, whether its entries `T` and its values `V` are JSON text or parsed. */
export interface LogOperations<T, V = unknown> {
  /** Adds the entries, all or none, after everything acknowledged so far. */
  append(entries: readonly T[], options?: AppendOptions): Promise<Commit>;
  /** Rewind, pop, clear, replace or redact. */
  splice(splice: Splice<T>): Promise<Commit>;
  /** Appends the entries whose ids are new or absent. Removes nothing, and never undoes a splice. */
  merge(entries: readonly T[], options?: MergeOptions): Promise<Commit>;
  /** Changes entries and values together. Without `from` or `switchTo`, `entries` are appended. */
  commit(change: Change<T, V>): Promise<ChangeResult>;
  /** Reads entries and values together. */
  snapshot(query?: SnapshotQuery): Promise<Snapshot<T, V>>;
  /** By position, and then oldest first. */
  branches(): Promise<Branch[]>;
  /** A branch's own entries, or null if there is no such branch. */
  readBranch(id: string): Promise<T[] | null>;
  /** Makes a branch the log's end, and keeps what that displaces. */
  switchBranch(id: string, options?: AppendOptions): Promise<Commit>;
  /** Takes a branch, and those that hang on it, out of the bucket. False when there was no such branch. */
  eraseBranch(id: string, options?: AppendOptions): Promise<boolean>;
  /** An unknown log reads as empty. */
  read(window?: HistoryWindow): Promise<HistoryPage<T>>;
  /** As `read`, but as a stream of JSONL, for a log of any length. */
  export(window?: HistoryWindow): Promise<HistoryStream>;
  /** Yields changes from any replica until the signal aborts or the loop is left. */
  follow(options?: FollowOptions): AsyncIterable<FollowEvent<T>>;
  /** A URL that a browser's `EventSource` can follow without a token. */
  followLink(options?: LinkLifetime): Promise<Link>;
  /** Finds words in what a person reads in the entries, newest first. */
  search(query: TextQuery): Promise<HistoryMatches>;
  /** Null when the log does not exist. */
  stat(): Promise<LogInfo | null>;
  /** False when there was nothing to delete. */
  delete(options?: Pick<AppendOptions, "ifVersion">): Promise<boolean>;
}

/** A log whose entries are JSON text, kept byte for byte. */
export interface RawLog extends LogOperations<string, string> {
  /** A snapshot whose entries are a stream of JSONL. */
  exportSnapshot(query?: SnapshotQuery): Promise<HistoryStream & SnapshotParts<string>>;
  /** Uploads one part of a long import, invisible until it is committed, and returns its ticket. */
  stage(entries: readonly string[]): Promise<string>;
  /** Appends the staged parts and then `entries`, in one commit. */
  commitStaged(tickets: readonly string[], entries: readonly string[], options?: AppendOptions): Promise<Commit>;
  /** Removes the parts of an import that will not be committed. */
  discardStaged(tickets: readonly string[]): Promise<void>;
}

/** Conditions and settings for importing JSONL. */
export interface ImportOptions extends Omit<AppendOptions, "retryAge"> {
  /** The file's name, for error messages. */
  name?: string;
  onProgress?: (entries: number) => void;
}

/** A log whose entries are values. */
export interface HistoryLog<T> extends LogOperations<T> {
  /** Appends JSONL of any length in one commit. A failed import leaves the log as it was. */
  import(jsonl: Content, options?: ImportOptions): Promise<Commit>;
  readonly raw: RawLog;
}

/** Turns a value into one line of JSON, and back. */
export interface Codec<T> {
  serialize(entry: T): string;
  parse(line: string): T;
}
