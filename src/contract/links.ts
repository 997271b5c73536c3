/** A URL that needs no token. */
export interface Link {
  url: string;
  /** ISO 8601. */
  expiresAt: string;
}

/** How long a link works. */
export interface LinkLifetime {
  /** Seconds; one hour by default. Never outlasts the token that asked. */
  expiresIn?: number;
}

/** What a link to a workspace path allows. A directory link's URL ends in `/`, so relative paths resolve below it. */
export type FileLinkOptions = LinkLifetime &
  (
    | { kind?: "file" /** Serve only this version. */; version?: string; download?: boolean }
    | { kind: "directory" }
    | { kind: "upload"; maxBytes?: number /** Create-only unless set. */; overwrite?: boolean }
  );

/** Which of a user's workspaces: a session's files or notes, or a shared one. */
export interface WorkspaceId {
  kind: "session" | "notes" | "user" | "tenant";
  /** The session id or the shared workspace's name. */
  name: string;
}

/** Everything a signed link stands for. */
export interface LinkTarget {
  tenant: string;
  user: string;
  place: WorkspaceId;
  allows:
    | { kind: "file"; path: string; version?: string; download?: boolean }
    | { kind: "directory"; path: string }
    | { kind: "upload"; path: string; maxBytes: number; overwrite: boolean /** As in a `Pin`. */; life?: string }
    | { kind: "follow"; log: string };
}

/** Signs a link. The store has checked `expiresIn` against its limit. */
export type LinkSigner = (target: LinkTarget, expiresIn: number) => Promise<Link>;
