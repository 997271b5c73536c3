import type { Session, Store, User } from "../../src/contract/store.ts";
import type { Entry, Files } from "../inputs.ts";

/** What can be asked of one session. Each contender offers some of it. */
export interface Calls {
  load(): Promise<unknown[]>;
  last(count: number): Promise<unknown[]>;
  append(entries: Entry[]): Promise<unknown>;
  /** How many entries hold the word. */
  find(word: string): Promise<number>;
  read(path: string): Promise<string | undefined>;
  write(path: string, content: string): Promise<unknown>;
  /** The file's size. */
  stat(path: string): Promise<number | undefined>;
  /** The paths of a directory's files. */
  list(directory: string): Promise<string[]>;
  edit(path: string, oldText: string, newText: string): Promise<unknown>;
  remove(path: string): Promise<unknown>;
  /** The paths of the files that hold the word. */
  search(word: string): Promise<string[]>;
  /** A URL to download the file from. */
  link(path: string): Promise<string>;
  /** The ids of the 50 newest sessions of this session's user. */
  newest(): Promise<string[]>;
  import(entries: Entry[]): Promise<unknown>;
  zip(): Promise<Uint8Array>;
  delete(): Promise<unknown>;
  /** For what only the library and the client offer. */
  handles: { store: Store; user: User; session: Session };
  /** Runs `haversack` with these arguments, and gives what it printed. */
  command(...args: string[]): Promise<string>;
}

export type LibraryCalls = Omit<Calls, "command">;

export interface Content {
  entries?: Entry[];
  files?: Files;
  /** How many older sessions the user has. */
  sessions?: number;
  /** The history of each of those. The oldest is then pinned. */
  threadAt?(index: number): Entry[];
}

export interface Contender {
  name: string;
  /** Stores a new session, bypassing the proxy, and returns its id. */
  seed(content: Content): Promise<string>;
  /** A new instance: its code has run and its connections are open, but it knows nothing of the session. No I/O. */
  open(id: string, instance?: number): Partial<Calls>;
  /** Haversack's library on the same session, to set up and check with what this contender does not offer. */
  library?(id: string): LibraryCalls;
  /** A cold start needs a session that is new: a server remembers the old one, and its record is no longer idle. */
  remembers?: boolean;
  /** It cannot be had as several instances. */
  single?: boolean;
}
