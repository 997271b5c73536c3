import type { PageOptions, Progress } from "./calls.ts";
import type { Workspace } from "./files.ts";

/** What a share shows, and for how long. */
export interface ShareOptions {
  /** The id of the last message to show, or how many entries to show. By default, all that the log has now. */
  upTo?: string | number;
  /** "main" by default. */
  log?: string;
  /** Also shows the session's files, as they are whenever the share is opened. False by default. */
  files?: boolean;
  /** Seconds. By default a share lasts until it is revoked or its session is deleted. */
  expiresIn?: number;
}

/** What both its owner and a visitor are told of a share. */
export interface ShareTerms {
  /** How many entries were shared. */
  count: number;
  files: boolean;
  /** Times are ISO 8601. */
  createdAt: string;
  expiresAt?: string;
}

/** A read-only view of a thread, which anyone who has its URL can open. */
export interface Share extends ShareTerms {
  id: string;
  /** A page in a browser, and JSON to any other request. */
  url: string;
  log: string;
}

/** One page of a session's shares, oldest first. A page may be short, or empty, and still have a cursor. */
export interface ShareList extends Progress {
  shares: Share[];
  /** The ids of shares that could not be read; present only if there are any. They can be revoked. */
  damaged?: string[];
}

/** How a session is shared. */
export interface Sharing {
  /** Shares the entries as they are now. The share never shows one that is added or changed later. */
  share(options?: ShareOptions): Promise<Share>;
  /** Those that have not expired. */
  shares(options?: PageOptions): Promise<ShareList>;
  /** Ends a share at once. False when there was no such share. */
  unshare(id: string): Promise<boolean>;
}

/** One page of a shared thread. A page may be short, or empty, and still have a cursor. */
export interface SharedPage<T = unknown> extends ShareTerms, Progress {
  /** Oldest first. */
  entries: T[];
  /** On the last page: how many of the shared entries have since been changed or removed, and so are left out. */
  withheld?: number;
}

/** A share, as a visitor reads it. */
export interface SharedThread<T = unknown> {
  read(options?: PageOptions): Promise<SharedPage<T>>;
  /** Where to get an attachment that a shown entry names by this reference. It lasts as long as the entry is shown. */
  attachmentUrl(reference: string): string;
  /** Throws `forbidden` unless the files were shared. */
  readonly files: Pick<Workspace, "read" | "stat" | "list">;
}
