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
}

/** How a merge recognises stored entries, and which of them it may replace. */
export interface MergeOptions extends RetryOptions {
  /** The top-level field that holds an entry's id; "id" by default. */
  idField?: string;
  /** Ids whose stored entries are to be replaced. */
  replace?: readonly string[];
  /** The version the caller loaded. While it is current, any entry that differs is replaced. */
  loadedVersion?: string;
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
  /** Found in any string value of an entry, ignoring case. */
  text: string;
}

/** An entry that a search matched. */
export interface HistoryMatch {
  position: number;
  /** Up to 200 characters around the match. */
  preview: string;
}

/** Newest first. A page may be short, or empty, and still have a cursor. */
export interface HistoryMatches<M = HistoryMatch> extends Progress {
  matches: M[];
}

/** What a log offers, whether its entries are JSON text or values. */
export interface LogOperations<T> {
  /** Adds the entries, all or none, after everything acknowledged so far. */
  append(entries: readonly T[], options?: AppendOptions): Promise<Commit>;
  /** Rewind, pop, clear, replace or redact. */
  splice(splice: Splice<T>): Promise<Commit>;
  /** Appends the entries whose ids are new or absent. Removes nothing, and never undoes a splice. */
  merge(entries: readonly T[], options?: MergeOptions): Promise<Commit>;
  /** An unknown log reads as empty. */
  read(window?: HistoryWindow): Promise<HistoryPage<T>>;
  export(window?: HistoryWindow): Promise<HistoryStream>;
  /** Yields changes from any replica until the signal aborts or the loop is left. */
  follow(options?: FollowOptions): AsyncIterable<FollowEvent<T>>;
  /** A URL that a browser's `EventSource` can follow without a token. */
  followLink(options?: LinkLifetime): Promise<Link>;
  search(query: TextQuery): Promise<HistoryMatches>;
  /** Null when the log does not exist. */
  stat(): Promise<LogInfo | null>;
  /** False when there was nothing to delete. */
  delete(): Promise<boolean>;
}

/** A log whose entries are JSON text, kept byte for byte. */
export interface RawLog extends LogOperations<string> {
  /** Uploads one part of a long import, invisible until it is committed, and returns its ticket. */
  stage(entries: readonly string[]): Promise<string>;
  /** Appends the staged parts and then `entries`, in one commit. */
  commitStaged(tickets: readonly string[], entries: readonly string[], options?: AppendOptions): Promise<Commit>;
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
