import type { Attachments } from "../../contract/attachments.ts";
import type { TrackedWorkspace, Workspace } from "../../contract/files.ts";
import type { FollowEvent, FollowOptions, RawLog } from "../../contract/history.ts";
import { parseId } from "../../contract/ids.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Session, User } from "../../contract/store.ts";
import { sessionPrefix, workspacePrefix } from "../../layout/keys.ts";
import { segmentOf } from "../../layout/segment.ts";
import { historyOver, stateOver } from "../../wire/codec.ts";
import * as rules from "./effects.ts";
import type { Gate } from "./gate.ts";
import type { Hold } from "./hold.ts";

/** Whose handles these are. */
export interface Owner {
  gate: Gate;
  limits: Limits;
  /** From the bucket's root. */
  prefixes: Record<"tenant" | "user", string>;
  /** Brings the tenant's usage up to date with the session or shared workspace at this prefix. */
  measure(unit: string): Promise<void>;
}

/** A handle that checks nothing, and the way to make one like it whose writes are held back. */
interface Source<Handle> {
  owner: Owner;
  /** The prefix of its session or shared workspace. */
  unit: string;
  plain: Handle;
  held(hold: Hold): Handle;
}

/** The calls of one hold get one handle, since only then can they share a PUT. */
function below<A, B>(source: Source<A>, pick: (handle: A) => B): Source<B> {
  let last: [Hold, B] | undefined;
  function held(hold: Hold): B {
    if (last?.[0] !== hold) last = [hold, pick(source.held(hold))];
    return last[1];
  }
  return { ...source, plain: pick(source.plain), held };
}

type Method = (...args: unknown[]) => Promise<unknown>;

/** The handle, with each method in `table` going by its rule. */
function governed<Handle>(source: Source<Handle>, table: object): Handle {
  const { owner, plain, unit } = source;
  const methods: Record<string, Method> = {};
  for (const [name, entry] of Object.entries(table)) {
    if (entry === "reads") continue;
    methods[name] = async (...args) => {
      const call = (handle: Handle): Promise<unknown> => (handle as Record<string, Method>)[name]?.(...args) as never;
      const rule: rules.Rule = typeof entry === "function" ? entry(plain, ...args) : entry;
      if (rule === "loads") owner.gate.expectWrite();
      if (rule === "loads" || rule === "reads") return call(plain);
      return owner.gate.run({
        ...(typeof rule === "function" ? { effect: "adds", isReplacement: rule } : { effect: rule }),
        isRepeat: args.some((argument) => Object(argument).retryAge !== undefined),
        start: (hold) => call(hold ? source.held(hold) : plain),
        measure: () => owner.measure(unit),
      });
    };
  }
  return { ...plain, ...methods };
}

function trackedWorkspace(source: Source<Workspace>, label: string): TrackedWorkspace {
  const handles: TrackedWorkspace[] = [];
  const tracked = below(source, (workspace) => handles[handles.push(workspace.track(label)) - 1] as Workspace);
  return {
    ...governedWorkspace(tracked, rules.TRACKED),
    mayHaveChanged: () => handles.some((handle) => handle.mayHaveChanged()),
  };
}

const uploadsOf = (source: Source<Pick<Workspace, "uploads">>): Workspace["uploads"] =>
  governed(
    below(source, ({ uploads }) => uploads),
    rules.UPLOADS,
  );

const governedWorkspace = (source: Source<Workspace>, table = rules.WORKSPACE): Workspace => ({
  ...governed(source, table),
  uploads: uploadsOf(source),
  track: (label) => trackedWorkspace(source, label),
});

function governedAttachments(source: Source<Attachments>): Attachments {
  const raw = below(source, (attachments) => attachments.raw);
  return {
    ...governed(source, rules.ATTACHMENTS),
    raw: { ...governed(raw, rules.RAW_ATTACHMENTS), uploads: uploadsOf(raw) },
  };
}

/** A live tail lasts longer than a policy is trusted, so it ends with an error if its token or link is revoked. */
async function* followWhileValid(
  gate: Gate,
  log: RawLog,
  options: FollowOptions = {},
): AsyncGenerator<FollowEvent<string>> {
  const ended = new AbortController();
  const end = (): void => ended.abort();
  if (options.signal?.aborted) return;
  options.signal?.addEventListener("abort", end);
  const watching = gate.watchCredential(ended.signal);
  watching.catch(end);
  try {
    yield* log.follow({ ...options, signal: ended.signal });
  } finally {
    options.signal?.removeEventListener("abort", end);
    end();
  }
  await watching;
}

function governedLog(source: Source<RawLog>): RawLog {
  const { owner, plain } = source;
  const log = governed(source, rules.LOG);
  return owner.gate.hasCredential ? { ...log, follow: (options) => followWhileValid(owner.gate, plain, options) } : log;
}

const governedSession = (source: Source<Session>): Session => ({
  ...governed(source, rules.SESSION),
  files: governedWorkspace(below(source, ({ files }) => files)),
  notes: governedWorkspace(below(source, ({ notes }) => notes)),
  attachments: governedAttachments(below(source, ({ attachments }) => attachments)),
  history(log, codec) {
    const raw = below(source, (session) => session.history(log).raw);
    return historyOver(governedLog(raw), source.owner.limits, codec);
  },
  state(name, codec) {
    const raw = below(source, (session) => session.state(name).raw);
    return stateOver(governed(raw, rules.STATE), codec);
  },
});

/** The user's handle, which refuses what the tenant's policy does not allow. `open` gives one that checks nothing. */
export function governedUser(owner: Owner, open: (hold?: Hold) => User): User {
  const source: Source<User> = { owner, unit: owner.prefixes.user, plain: open(), held: open };
  return {
    ...governed(source, rules.USER),
    session(id, options) {
      const session = below(source, (user) => user.session(id, options));
      return governedSession({
        ...session,
        unit: owner.prefixes.user + sessionPrefix(segmentOf(parseId(id, "session"))),
      });
    },
    workspace(kind, name, options) {
      const workspace = below(source, (user) => user.workspace(kind, name, options));
      return governedWorkspace({
        ...workspace,
        unit: owner.prefixes[kind] + workspacePrefix(parseId(name, "workspace")),
      });
    },
  };
}
