// What each call of the contract does to a tenant's data. The types make a method that is added say so too.
import type { Attachments, RawAttachments } from "../../contract/attachments.ts";
import { toBytes } from "../../contract/bytes.ts";
import type { Uploads, Workspace } from "../../contract/files.ts";
import { type Change, EMPTY_VERSION, type RawLog } from "../../contract/history.ts";
import type { RawState } from "../../contract/state.ts";
import type { Session, User } from "../../contract/store.ts";
import { piecesOf } from "../../wire/streams.ts";
import type { Effect } from "./refusals.ts";

/** "loads" is a read that a write is likely to follow. A function is asked over quota whether the call only replaces. */
export type Rule = "reads" | "loads" | Effect | (() => Promise<boolean>);

/** For each method its rule, or a function that finds it from the handle and the call's arguments. */
export type Rules<Handle, Methods = Handle> = {
  [Name in keyof Methods]: Methods[Name] extends (...args: infer Args) => unknown
    ? Exclude<Rule, () => unknown> | ((handle: Handle, ...args: Args) => Rule)
    : never;
};

/** How much a redaction or a new title may add: a mark can be longer than the secret that it replaces. */
const SLACK_BYTES = 1024;

export const WORKSPACE: Rules<Workspace, Omit<Workspace, "uploads" | "track">> = {
  read: "loads",
  readLines: "loads",
  readMany: "loads",
  stat: "loads",
  list: "reads",
  search: "reads",
  zip: "reads",
  changes: "reads",
  versions: "reads",
  link: (_, __, options) => (options?.kind === "upload" ? "adds" : "reads"),
  write: "adds",
  writeMany: "adds",
  edit: "adds",
  createDirectory: "adds",
  copy: "adds",
  // Both keep a version of what they replace.
  undo: "adds",
  redo: "adds",
  setExecutable: "keeps",
  // It may replace a larger file.
  move: "frees",
  delete: "frees",
  deleteDirectory: "frees",
  removeDirectory: "frees",
  eraseVersions: "frees",
};

/** A tracked move keeps a copy of what it moves. */
export const TRACKED: typeof WORKSPACE = { ...WORKSPACE, move: "adds" };

export const UPLOADS: Rules<Uploads> = { start: "adds", putPart: "adds", complete: "adds", abort: "ends" };

export const ATTACHMENTS: Rules<Attachments, Omit<Attachments, "raw">> = {
  read: "reads",
  stat: "reads",
  links: "reads",
  add: "adds",
  copyToFiles: "adds",
};

export const RAW_ATTACHMENTS: Rules<RawAttachments, Omit<RawAttachments, "uploads">> = {
  read: "reads",
  stat: "reads",
  write: "adds",
};

type RawChange = Change<string, string>;

/** Whether a splice puts in no more than it takes out. */
async function replaces(log: RawLog, { from, remove, entries = [], ifVersion }: RawChange): Promise<boolean> {
  const removed = await log.export({ from, limit: remove });
  let growth = entries.reduce((sum, entry) => sum + toBytes(entry).length + 1, -SLACK_BYTES);
  for await (const piece of piecesOf(removed.body)) {
    growth -= piece.length;
    if (growth <= 0) break;
  }
  // On another version it stores nothing: it is stale, or a repeat.
  return removed.version !== ifVersion || (growth <= 0 && entries.length <= removed.length);
}

/** The commits of a chat turn that has begun. Each is conditional on a value that only its opening can have set. */
function ruleOfTurn({
  ifValues = {},
  values = {},
  entries,
  addBranch,
  from,
  switchTo,
  journal,
}: RawChange): Rule | undefined {
  const needs = (name: string): boolean => (ifValues[name] ?? EMPTY_VERSION) !== EMPTY_VERSION;
  const setsOnly = (name: string): boolean =>
    !journal?.append?.length && Object.keys(values).every((set) => set === name);
  // safeguard: turn-closes
  if (needs("lease") && values.lease === null) return "ends";
  if (entries?.length || (addBranch ?? from ?? switchTo) !== undefined) return undefined;
  // Stopping or following the run, and clearing its events.
  if ((needs("audience") || needs("last")) && setsOnly("audience")) return "ends";
  // Renewing a lease. A suspension refuses it, which ends the run.
  return needs("lease") || (needs("moves") && setsOnly("moves")) ? "keeps" : undefined;
}

function ruleOfChange(log: RawLog, change: RawChange): Rule {
  const { entries, from, switchTo, keep, keepAs, addBranch, journal, values } = change;
  const [writes, isSplice] = [Object.values(values ?? {}), (from ?? switchTo) !== undefined];
  if (writes.some(Boolean) || journal?.append?.length || (addBranch ?? keepAs) !== undefined) return "adds";
  if (!entries?.length) return isSplice || writes.length > 0 ? "frees" : "adds";
  return from === undefined || keep ? "adds" : () => replaces(log, change);
}

export const LOG: Rules<RawLog> = {
  read: "loads",
  export: "loads",
  snapshot: "loads",
  exportSnapshot: "loads",
  branches: "reads",
  readBranch: "reads",
  follow: "reads",
  followLink: "reads",
  search: "reads",
  stat: "reads",
  append: "adds",
  merge: "adds",
  stage: "adds",
  commitStaged: "adds",
  commit: (log, change) => (change.space === "haversack" && ruleOfTurn(change)) || ruleOfChange(log, change),
  splice: (log, { from, remove, entries, keep, ifVersion }) =>
    ruleOfChange(log, { from, remove, entries, keep, ifVersion }),
  switchBranch: "keeps",
  eraseBranch: "frees",
  delete: "frees",
  discardStaged: "ends",
};

export const STATE: Rules<RawState> = { get: "loads", put: "adds", delete: "frees" };

type SessionCalls = Omit<Session, "id" | "files" | "notes" | "attachments" | "history" | "state">;

export const SESSION: Rules<Session, SessionCalls> = {
  logs: "reads",
  states: "reads",
  info: "loads",
  zip: "reads",
  shares: "reads",
  // A sidebar can still rename, pin and archive, and an expiry can be set.
  update: (session, changes) => async () =>
    toBytes(JSON.stringify(changes)).length <= SLACK_BYTES && (await session.info()) !== null,
  share: "adds",
  delete: "frees",
  unshare: "ends",
};

export const USER: Rules<User, Omit<User, "session" | "workspace">> = {
  sessions: "reads",
  search: "reads",
  fork: "adds",
};
