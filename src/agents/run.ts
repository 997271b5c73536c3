import { HaversackError } from "../contract/errors.ts";
import type { Workspace } from "../contract/files.ts";
import { parseId } from "../contract/ids.ts";
import type { Session, Store, User } from "../contract/store.ts";
import { type Clock, systemClock } from "../wire/clock.ts";

/** Whom a run is for. Plain data with no token in it, so a framework may serialise it. */
export interface RunIds {
  /** Tenant and user may be left out when the harness fixes them. */
  tenant?: string;
  user?: string;
  session?: string;
  /** Keeps the files and the notebook in this workspace of the user's, which outlasts any one session. */
  scope?: string;
  /** Tracks the run's changes to its files under this label, so that they can be shown and undone. */
  label?: string;
}

/**
 * The handles of one run. Let go of it when the run ends; the harness keeps no reference. They belong to one life of
 * the session: once that is deleted, their writes throw `session_deleted`.
 */
export interface Run {
  readonly ids: RunIds & { tenant: string; user: string };
  readonly user: User;
  /** The harness's source of time and chance. */
  readonly clock: Clock;
  /** The agent's notebook. */
  readonly notes: Workspace;
  /** Where the history and state are. Throws `missing_session` if the run names only a scope. */
  session(): Session;
  /** The workspace that the model sees as its root. */
  files(): Promise<Workspace>;
  /**
   * For a chat adapter: later calls of `files` give what `track` makes of the untracked workspace, if it makes
   * anything, in place of any label in the ids.
   */
  trackFiles(track: (workspace: Workspace) => Workspace | undefined): void;
}

export interface RunOptions {
  /** In process (`createStore`) or over HTTP (`createRemoteStore`). */
  store: Store;
  /** Fixes the tenant for every run. */
  tenant?: string;
  /** Fixes the user for every run. */
  user?: string;
  /** One workspace for all sessions, or a factory that is called once per run. By default each session has its own. */
  files?: Workspace | ((run: Omit<Run, "files" | "trackFiles">) => Workspace | Promise<Workspace>);
  /** Where runs take their time and chance from; the system's by default. A test can pass its own. */
  clock?: Clock;
}

/** A scope's notebook is the user's workspace with this before the scope's name. */
const NOTES_OF = "notes:";

function fixedOrGiven(kind: "tenant" | "user", options: RunOptions, ids: RunIds): string {
  const id = parseId(options[kind] ?? ids[kind], kind);
  if ((ids[kind] ?? id) === id) return id;
  throw new HaversackError("forbidden", `The run names another ${kind} than the one this harness is fixed to.`);
}

function scoped(user: User, scope: string): Pick<Session, "files" | "notes"> {
  if (parseId(scope, "scope").startsWith(NOTES_OF)) {
    throw new HaversackError("invalid_id", `The scope id cannot start with "${NOTES_OF}", which marks a notebook.`);
  }
  const pinned = (name: string): Workspace => user.workspace("user", name, { pin: {} });
  return { files: pinned(scope), notes: pinned(NOTES_OF + scope) };
}

function missingSession(): never {
  const remedy = "Put `session` in the run's context, or start the run inside `withSession`.";
  throw new HaversackError("missing_session", `This run has no session id. ${remedy}`);
}

/** Checks the ids and makes the run's handles, without I/O. */
export function openRun(options: RunOptions, given: RunIds): Run {
  // Contexts that have been through JSON or another language say null for "none".
  const id = given.session ?? undefined;
  const scope = given.scope ?? undefined;
  if (id === undefined && scope === undefined) missingSession();
  const tenant = fixedOrGiven("tenant", options, given);
  const caller = { tenant, user: fixedOrGiven("user", options, given), session: id };
  const user = options.store.user(caller);
  const own = id === undefined ? undefined : user.session(id, { pin: {} });
  const session = (): Session => own ?? missingSession();
  const home = scope === undefined ? session() : scoped(user, scope);
  const ids = { ...caller, scope, label: given.label == null ? undefined : parseId(given.label, "label") };
  const run = { ids, user, clock: options.clock ?? systemClock, notes: home.notes, session };

  const { files = home.files } = options;
  const resolve = async (): Promise<Workspace> => (typeof files === "function" ? files(run) : files);
  let resolved: Promise<Workspace> | undefined;
  let labelled: Workspace | undefined;
  let tracked: Parameters<Run["trackFiles"]>[0] | undefined;
  return {
    ...run,
    async files() {
      resolved ??= resolve();
      const workspace = await resolved;
      labelled ??= ids.label === undefined ? workspace : workspace.track(ids.label);
      return tracked?.(workspace) ?? labelled;
    },
    trackFiles(track) {
      tracked = track;
    },
  };
}
