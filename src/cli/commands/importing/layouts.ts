import { isUtf8 } from "node:buffer";
import { basename, dirname, parse, resolve, sep } from "node:path";
import { transcriptLog } from "../../../agents/claude-agent-sdk/transcripts.ts";
import { HaversackError } from "../../../contract/errors.ts";

/** Where a file's entries belong. */
export interface Address {
  session: string;
  /** The log that takes the session's own transcript, if that is not the main one. `--log` replaces it. */
  log?: string;
  /** The log that takes a file which only goes with that transcript. */
  sideLog?: string;
  /** Of AgentScope: whose session it is, and which agent wrote it. */
  user?: string;
  agent?: string;
  /** Its place among the files that make up one log. */
  segment?: number;
  /** A JSON object beside it, which the Claude Agent SDK expects among the entries. */
  sidecar?: string;
}

export interface Found {
  file: string;
  /** The absolute path, with slashes and without the extension. */
  path: string;
  /** Whether the file's folder holds one of this name. */
  isBeside(name: string): boolean;
}

/** The log that takes AgentScope's full history, which it keeps beside the compacted one. */
const FULL_LOG = "full";

export const pathOf = (file: string): string => resolve(dirname(file), parse(file).name).replaceAll(sep, "/");

function fromBase64Url(text: string): string | undefined {
  const bytes = Buffer.from(text, "base64url");
  return bytes.toString("base64url") === text && isUtf8(bytes) ? bytes.toString() : undefined;
}

const CLAUDE = /\/((?:-|[A-Za-z]--)[^/]*)\/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:\/([^/]+\/.+))?$/;

function claudeCode({ file, path, isBeside }: Found): Address | undefined {
  const [, projectKey, session, subpath] = CLAUDE.exec(path) ?? [];
  if (!projectKey || !session) return undefined;
  const sidecar = file.replace(/\.\w+$/, ".meta.json");
  const log = transcriptLog({ projectKey, subpath });
  if (!subpath) return { session, log };
  return { session, sideLog: log, sidecar: isBeside(basename(sidecar)) ? sidecar : undefined };
}

function deepseekHarness({ path }: Found): Address | undefined {
  const [, folder] = /\/(?:--[^/]+--|_no-cwd)\/([^/]+)\/session$/.exec(path) ?? [];
  const session = folder?.replace(/~([0-9A-F]{4})/g, (_, unit) => String.fromCharCode(Number.parseInt(unit, 16)));
  return session === undefined ? undefined : { session };
}

function agentScopeWorkspace({ path }: Found): Address | undefined {
  const [, owner, agent, session, isFull] = /([^/]*)\/agents\/([^/]+)\/sessions\/([^/]+?)(\.log)?$/.exec(path) ?? [];
  if (!session) return undefined;
  // The folder above is named after the user or, where there was none, after the session.
  return { session, agent, sideLog: isFull && FULL_LOG, user: owner === session ? undefined : owner };
}

function agentScopeSegment({ path }: Found): Address | undefined {
  const [, agent, session, first] = /([^/]+)\/([^/]+)\/events\/(\d+)-\d+-[^/.]+$/.exec(path) ?? [];
  return session === undefined ? undefined : { session, agent, segment: Number(first) };
}

/** AgentScope encodes only a name that has other characters than these, and does not mark it. */
function agentScopeName(folder: string): string {
  const decoded = fromBase64Url(folder) ?? "";
  return /[^\w.-]/.test(decoded) && !/\p{C}/u.test(decoded) ? decoded : folder;
}

function agentScopeState({ path, isBeside }: Found): Address | undefined {
  const [user = "", session = "", log = ""] = path.split("/").slice(-3);
  if (!isBeside(`${log}.hash`)) return undefined;
  return {
    session: agentScopeName(session),
    sideLog: log,
    user: user === "__anon__" ? undefined : agentScopeName(user),
  };
}

/** The address that a framework's folders give a file, if they are laid out as one that is known. */
export const addressByFolders = (found: Found): Address | undefined =>
  claudeCode(found) ??
  deepseekHarness(found) ??
  agentScopeWorkspace(found) ??
  agentScopeSegment(found) ??
  agentScopeState(found);

/** The address that a file's name gives it. Agent Framework encodes an id that is not a safe file name. */
export function addressByName({ file, isBeside }: Found): Address {
  const { name, ext } = parse(file);
  const main = name.replace(/\.log$/, "");
  if (main !== name && isBeside(main + ext)) return { session: main, sideLog: FULL_LOG };
  const [, encoded] = /^~session-(.+)$/.exec(name) ?? [];
  if (!encoded) return { session: name };
  const session = encoded.startsWith("sha256-") ? undefined : fromBase64Url(encoded);
  if (session !== undefined) return { session };
  const message = "Its name does not give its session's id, as when Agent Framework hashes a long one.";
  throw new HaversackError("invalid_id", `${message} Import it alone, with --session.`, { kind: "session" });
}
