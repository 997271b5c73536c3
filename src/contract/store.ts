import type { Attachments } from "./attachments.ts";
import type { PageOptions, Precondition, Progress, StepOptions } from "./calls.ts";
import type { Workspace } from "./files.ts";
import type { Codec, HistoryLog, HistoryMatch, HistoryMatches, LogInfo, TextQuery } from "./history.ts";
import type { Sharing } from "./shares.ts";
import type { State } from "./state.ts";
import type { Tenant } from "./tenant.ts";

/** Who is calling. Plain data, so it can sit in an agent run's context. */
export interface Caller {
  tenant: string;
  user: string;
  /** Restricts nothing by itself; a remote store passes it to its token function. */
  session?: string;
}

/** The way in, over a bucket or over HTTP. Making a handle costs no I/O, and throws on a bad id. */
export interface Store {
  /** One user's sessions and workspaces. */
  user(caller: Caller): User;
  /** An operator's view of one tenant. */
  tenant(tenant: string): Tenant;
  /** One page of the ids of the tenants that have data in the bucket. Over HTTP it needs the `operator` scope. */
  tenants(options?: PageOptions): Promise<Progress & { tenants: string[] }>;
}

/** A session's record: what a list of sessions shows of it. */
export interface SessionInfo {
  id: string;
  title?: string;
  metadata?: Record<string, unknown>;
  /** Times are ISO 8601. */
  createdAt: string;
  /** The latest write, to within 10 seconds. */
  updatedAt: string;
  expiresAt?: string;
  /** Changes whenever a field above does. */
  version: string;
}

/** Something that a list or a search passed over because it cannot be read. */
export interface Unreadable {
  /** Absent if the id was so long that only the unreadable record held it. */
  session?: string;
  code: "damaged" | "unsupported_format";
  /** Names the object. */
  message: string;
}

/** An answer that covers many sessions. */
export interface AcrossSessions {
  /** Present only if something was passed over. */
  unreadable?: Unreadable[];
}

/** A field that is given is replaced whole; null clears it. */
export interface SessionChanges {
  title?: string | null;
  metadata?: Record<string, unknown> | null;
  /** In place of `metadata`: a JSON merge patch of it. Fields that it does not name stay, and null removes one. */
  patch?: Record<string, unknown>;
  expiresAt?: string | null;
  /** For a session that was moved here: when it began and was last active. The list and idle expiry go by them. */
  times?: { createdAt: string; updatedAt: string };
}

/** How a session's record is updated. */
export interface UpdateOptions extends Precondition {
  /** Throws `precondition_failed` sooner than create the session. */
  ifExists?: boolean;
  /** False keeps the session's `updatedAt`, and its place in the list. */
  touch?: boolean;
}

/** Asks for one page of a user's sessions. */
export interface SessionQuery extends PageOptions {
  /** Top-level fields of the metadata, which must all be equal. Null matches a field that is absent. */
  where?: Record<string, string | number | boolean | null>;
}

/** A message or a title that a search of a user's sessions matched. */
export interface SessionMatch extends HistoryMatch {
  session: string;
  title?: string;
  /** Set when the title itself matched. The preview is then of the title, and the position is 0. */
  inTitle?: true;
}

/** One page of a user's sessions. */
export interface SessionList extends Progress, AcrossSessions {
  sessions: SessionInfo[];
}

/** One page of a search of a user's sessions. */
export interface SessionMatches extends HistoryMatches<SessionMatch>, AcrossSessions {}

/** How a session is deleted. */
export interface DeleteOptions extends StepOptions, Pick<Precondition, "ifVersion"> {}

/** How much of a session a fork copies. */
export interface ForkOptions extends StepOptions {
  /** Keep only the first `at` entries of `log`. Without it, every log and state document is copied. */
  at?: number;
  log?: string;
  /** Copy the files and notes too; true by default. */
  files?: boolean;
  /** The source's title by default. */
  title?: string;
}

/**
 * Holds handles to one life of a session. Give an empty object: the first write or read of a log that finds the session
 * there, or creates it, fills in `life`. Once that session is deleted, every write throws `session_deleted`, even if
 * its id is in use again. A shared workspace is held in the same way until its user is erased. Use each pin for one place.
 */
export interface Pin {
  life?: string;
}

/** What a handle is made with. */
export interface HandleOptions {
  pin?: Pin;
}

/** One user's sessions and the workspaces they share. */
export interface User {
  /** A handle on the session with this id. It costs no I/O, and creates nothing. */
  session(id: string, options?: HandleOptions): Session;
  /** A workspace shared by this user's sessions, or by the whole tenant. */
  workspace(owner: "user" | "tenant", name: string, options?: HandleOptions): Workspace;
  /** Most recently active first. */
  sessions(options?: SessionQuery): Promise<SessionList>;
  /** Searches the title and one log ("main" by default) of every session, most recently active first. */
  search(query: TextQuery & { log?: string }): Promise<SessionMatches>;
  /** Copies session `from` into a new, independent session `to`. */
  fork(from: string, to: string, options?: ForkOptions): Promise<Progress>;
}

/** What a list of logs or state documents passed over. */
export interface DamagedNames {
  /** Those that could not be read; present only if there are any. */
  damaged?: string[];
}

/** A session exists from its first write; reading never creates one. */
export interface Session extends Sharing {
  readonly id: string;
  readonly files: Workspace;
  /** The agent's notebook, kept apart from its working files. */
  readonly notes: Workspace;
  /** The pictures and files that its messages name. */
  readonly attachments: Attachments;
  /** One of the session's logs; "main" by default. */
  history<T = unknown>(log?: string, codec?: Codec<T>): HistoryLog<T>;
  /** One page of the session's logs. */
  logs(options?: PageOptions): Promise<Progress & { logs: LogInfo[] } & DamagedNames>;
  /** One of the session's state documents. */
  state<T = unknown>(name: string, codec?: Codec<T>): State<T>;
  /** One page of the state documents' names. */
  states(options?: PageOptions): Promise<Progress & { names: string[] } & DamagedNames>;
  /** Null when the session does not exist. */
  info(): Promise<SessionInfo | null>;
  /** Changes the title, metadata or expiry. By default it creates a missing session. */
  update(changes: SessionChanges, options?: UpdateOptions): Promise<SessionInfo>;
  /** The record, files, notes, logs and state as a zip archive. */
  zip(): Promise<ReadableStream<Uint8Array>>;
  /** Removes all content. The id can be used again at once. */
  delete(options?: DeleteOptions): Promise<Progress>;
}

export type * from "./tenant.ts";
