import { stat } from "node:fs/promises";
import { HaversackError } from "../../../contract/errors.ts";
import { MAIN_LOG } from "../../../contract/history.ts";
import { reportFailure } from "../../failure.ts";
import { type Placed, placeFile, placeFolder } from "./find.ts";

export interface PlanOptions {
  session?: string;
  log?: string;
  perUser?: boolean;
  json?: boolean;
}

/** One log to import, and the files that make it up, in order. */
export interface LogPlan {
  log: string;
  files: Placed[];
}

export interface SessionPlan {
  /** The command's own by default. */
  user?: string;
  session: string;
  logs: LogPlan[];
}

/** The log that takes AgentScope's segments, if the session has other files too. */
const SEGMENTS_LOG = "segments";

function groupsOf<T>(items: readonly T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const groups = new Map<unknown, [T, ...T[]]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return [...groups.values()];
}

const isSegment = ({ segment }: Placed): boolean => segment !== undefined;

function refuse(files: readonly Placed[], message: string): [] {
  for (const { file } of files) reportFailure(new HaversackError("invalid_request", message), file);
  return [];
}

function logsOf(files: readonly Placed[], given: string | undefined): LogPlan[] {
  const hasSeveralAgents = new Set(files.flatMap(({ agent }) => agent ?? [])).size > 1;
  function nameOf(placed: Placed): string {
    const isMirror = isSegment(placed) && files.some((other) => other.agent === placed.agent && !isSegment(other));
    const log = (isMirror ? SEGMENTS_LOG : placed.sideLog) ?? given ?? placed.log ?? MAIN_LOG;
    return hasSeveralAgents && placed.agent ? `${placed.agent}/${log}` : log;
  }
  return groupsOf(files, nameOf).flatMap((same) => {
    const log = nameOf(same[0]);
    if (same.length === 1 || same.every(isSegment)) {
      return [{ log, files: same.sort((a, b) => (a.segment ?? 0) - (b.segment ?? 0)) }];
    }
    return refuse(same, `${same.length} files are for the log "${log}" of "${same[0].session}". Import each alone.`);
  });
}

/** A segment's path does not say whose it is, so it goes with the other files of its session. */
function withOwners(files: readonly Placed[]): Placed[] {
  if (files.every(({ user }) => user === undefined)) return [...files];
  return groupsOf(files, ({ session }) => session).flatMap((same) => {
    const others = same.filter((placed) => !isSegment(placed));
    const users = [...new Set(others.map(({ user }) => user))];
    const segments = same.filter(isSegment).map((placed) => ({ ...placed, user: users[0] }));
    const advice = "It is not clear whose session this is. Import its folder alone, with --user.";
    return [...others, ...(users.length === 1 ? segments : refuse(segments, advice))];
  });
}

async function planFolder(source: string, options: PlanOptions): Promise<SessionPlan[]> {
  if (options.session !== undefined) {
    throw new HaversackError("misconfigured", "--session is for one file; in a folder, each file names its session.");
  }
  const files = withOwners(await placeFolder(source, options));
  if (!files.length) throw new HaversackError("not_found", `${source} holds no .jsonl or .ndjson file to import.`);
  const users = groupsOf(files, ({ user }) => user);
  if (users.length > 1 && !options.perUser) {
    const named = users.flatMap(([{ user }]) => user ?? []).slice(0, 3);
    const advice = "Give --per-user, or import each user's folder with --user.";
    throw new HaversackError(
      "misconfigured",
      `${source} holds several users' sessions (${named.join(", ")}). ${advice}`,
    );
  }
  return users
    .flatMap((own) => groupsOf(own, ({ session }) => session))
    .map((same) => ({
      user: options.perUser ? same[0].user : undefined,
      session: same[0].session,
      logs: logsOf(same, options.log),
    }));
}

/** Which files go to which logs. What cannot be placed is reported. */
export async function planImport(source: string, options: PlanOptions): Promise<SessionPlan[]> {
  if ((await stat(source)).isDirectory()) return planFolder(source, options);
  const placed = options.session === undefined ? await placeFile(source) : { file: source, session: options.session };
  const logs = options.log === undefined ? logsOf([placed], undefined) : [{ log: options.log, files: [placed] }];
  return [{ session: placed.session, logs }];
}
