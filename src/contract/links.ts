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

/** What the signer of a link for reading knew of its session. It tells that session from a later one with its id. */
export interface SessionSeen {
  /** As in a `Pin`. Absent if there was no session yet. */
  life?: string;
  /** If `life` was remembered: when it was seen, and when the link was signed. */
  unseen?: [from: number, to: number];
  /** If there was no session: how often its id had been deleted. */
  wipes?: number;
}

/** Everything a signed link stands for. */
export interface LinkTarget {
  tenant: string;
  user: string;
  place: WorkspaceId;
  allows:
    | { kind: "file"; path: string; version?: string; download?: boolean; seen?: SessionSeen }
    | { kind: "directory"; path: string; seen?: SessionSeen }
    | { kind: "upload"; path: string; maxBytes: number; overwrite: boolean /** As in a `Pin`. */; life?: string }
    | { kind: "attachment"; path: string; seen?: SessionSeen }
    | { kind: "follow"; log: string; seen?: SessionSeen }
    | {
        kind: "share";
        id: string;
        life: string /** Milliseconds since the epoch. */;
        expiresAt?: number;
        issuedAt?: number;
      };
}

/** Signs a link. The store has checked `expiresIn` against its limit. A share has its own expiry, or none. */
export type LinkSigner = (target: LinkTarget, expiresIn: number) => Promise<Link>;
