import type { Attachments } from "../contract/attachments.ts";
import type { Uploads, Workspace } from "../contract/files.ts";
import type { Codec, HistoryLog, RawLog } from "../contract/history.ts";
import type { RawState, State } from "../contract/state.ts";
import type { Session, Store, Tenant, User } from "../contract/store.ts";
import {
  type Access,
  forbid,
  holds,
  requireScope,
  requireUnbound,
  scopesAt,
  scopesOver,
  type TokenScope,
} from "./access.ts";

/**
 * The scopes that each method needs. The type makes a method that is added to the contract state its own. In a workspace
 * or a log, `read` and `write` stand for the narrow scopes of that area too.
 */
type Needs<T> = Record<keyof T, readonly TokenScope[]>;

const READ = ["read"] as const;
const WRITE = ["write"] as const;
const BOTH = ["read", "write"] as const;
/** A share's URL reads both, so whoever makes or lists one must be allowed to. */
const SHARING = ["shares:write", "history:read", "files:read"] as const;

const WORKSPACE: Needs<Omit<Workspace, "link" | "uploads" | "track">> = {
  read: READ,
  readMany: READ,
  readLines: READ,
  stat: READ,
  list: READ,
  search: READ,
  zip: READ,
  write: WRITE,
  writeMany: WRITE,
  setExecutable: WRITE,
  delete: WRITE,
  createDirectory: WRITE,
  deleteDirectory: WRITE,
  removeDirectory: WRITE,
  move: WRITE,
  copy: WRITE,
  // Whether an edit matches tells what the file holds.
  edit: BOTH,
  changes: READ,
  versions: READ,
  eraseVersions: WRITE,
  // They answer with paths.
  undo: BOTH,
  redo: BOTH,
};

const UPLOADS: Needs<Uploads> = { start: WRITE, putPart: WRITE, complete: WRITE, abort: WRITE };

const LOG: Needs<Omit<RawLog & HistoryLog<unknown>, "raw">> = {
  read: READ,
  export: READ,
  snapshot: READ,
  exportSnapshot: READ,
  branches: READ,
  readBranch: READ,
  commit: WRITE,
  switchBranch: WRITE,
  eraseBranch: WRITE,
  follow: READ,
  followLink: READ,
  search: READ,
  stat: READ,
  append: WRITE,
  splice: WRITE,
  merge: WRITE,
  import: WRITE,
  stage: WRITE,
  commitStaged: WRITE,
  discardStaged: WRITE,
  delete: WRITE,
};

const STATE: Needs<RawState> = { get: READ, put: WRITE, delete: WRITE };

const SESSION: Needs<Omit<Session, "id" | "files" | "notes" | "attachments" | "history" | "state">> = {
  logs: ["history:read"],
  states: READ,
  info: ["sessions:read"],
  zip: READ,
  // It answers with the whole record.
  update: ["sessions:update", "sessions:read"],
  delete: ["sessions:delete"],
  share: SHARING,
  shares: SHARING,
  unshare: ["shares:write"],
};

const refusal = (scope: TokenScope): never => forbid(`This token does not have the "${scope}" scope here.`);

/** `handle`, with every method that needs more than `held` replaced by a refusal. */
function restrict<T extends object>(
  handle: T,
  needs: Record<string, readonly TokenScope[]>,
  held: readonly TokenScope[],
): T {
  const refusals: Record<string, unknown> = {};
  for (const [method, scopes] of Object.entries(needs)) {
    const missing = scopes.find((scope) => !holds(held, scope));
    if (!missing || !(method in handle)) continue;
    const refuse = async (): Promise<never> => refusal(missing);
    refusals[method] = method === "follow" ? () => ({ [Symbol.asyncIterator]: () => ({ next: refuse }) }) : refuse;
  }
  return { ...handle, ...refusals };
}

const isFull = (held: readonly TokenScope[]): boolean => BOTH.every((scope) => held.includes(scope));

function guardWorkspace<T extends Workspace>(workspace: T, held: readonly TokenScope[]): T {
  if (isFull(held)) return workspace;
  return {
    ...restrict(workspace, WORKSPACE, held),
    uploads: restrict(workspace.uploads, UPLOADS, held),
    track: (label) => guardWorkspace(workspace.track(label), held),
    async link(path, options) {
      const scope = options?.kind === "upload" ? "write" : "read";
      return held.includes(scope) ? workspace.link(path, options) : refusal(scope);
    },
  };
}

/** An attachment is read as the message that names it is, and added as a file is. */
function guardAttachments({ raw, ...attachments }: Attachments, held: readonly TokenScope[]): Attachments {
  const [read, add] = [["history:read"], ["files:write"]] as const;
  const needs: Needs<typeof attachments> = { add, read, stat: read, links: read, copyToFiles: [...read, ...add] };
  const uploads = restrict(raw.uploads, UPLOADS, scopesOver(held, "files"));
  return { ...restrict(attachments, needs, held), raw: { ...restrict(raw, { ...needs, write: add }, held), uploads } };
}

function guardSession(session: Session, held: readonly TokenScope[]): Session {
  if (isFull(held)) return session;
  const allowed = restrict(session, SESSION, held);
  const overLogs = scopesOver(held, "history");
  return {
    ...allowed,
    async update(changes, options) {
      // An expiry is a delete that comes later, and so is a time that makes the session look idle.
      if (changes?.expiresAt !== undefined || changes?.times !== undefined)
        requireScope({ scopes: held }, "sessions:delete");
      return allowed.update(changes, options);
    },
    files: guardWorkspace(session.files, scopesOver(held, "files")),
    notes: guardWorkspace(session.notes, held),
    attachments: guardAttachments(session.attachments, held),
    history<T>(log?: string, codec?: Codec<T>): HistoryLog<T> {
      const history = session.history(log, codec);
      return { ...restrict(history, LOG, overLogs), raw: restrict(history.raw, LOG, overLogs) };
    },
    state<T>(name: string, codec?: Codec<T>): State<T> {
      const state = session.state(name, codec);
      return { ...restrict(state, STATE, held), raw: restrict(state.raw, STATE, held) };
    },
  };
}

/** The caller's handle, which refuses with `forbidden` whatever `access` does not allow. */
export function guardedUser(store: Store, access: Access): User {
  const user = store.user(access);
  function across(action: string, scopes: readonly TokenScope[]): User {
    requireUnbound(access, action);
    for (const scope of scopes) requireScope(access, scope);
    return user;
  }
  return {
    session: (id, options) => guardSession(user.session(id, options), scopesAt(access, { kind: "session", name: id })),
    workspace: (kind, name, options) =>
      guardWorkspace(user.workspace(kind, name, options), scopesAt(access, { kind, name })),
    sessions: async (options) => across("list sessions", ["sessions:read"]).sessions(options),
    search: async (query) => across("search across sessions", ["history:read", "sessions:read"]).search(query),
    fork: async (from, to, options) => across("fork", BOTH).fork(from, to, options),
  };
}

/** The operator's handle on the caller's own tenant. */
export function guardedTenant(store: Store, access: Access): Tenant {
  requireScope(access, "admin");
  requireUnbound(access, "manage the tenant");
  return store.tenant(access.tenant);
}

/** The only call that reaches beyond the caller's tenant. */
export function guardedTenantList(store: Store, access: Access): Store["tenants"] {
  requireScope(access, "operator");
  requireUnbound(access, "list tenants");
  return (options) => store.tenants(options);
}
