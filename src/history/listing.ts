import type { Scope } from "../bucket/scope.ts";
import type { PageOptions, Progress } from "../contract/calls.ts";
import type { LogInfo } from "../contract/history.ts";
import { checkInteger } from "../contract/limits.ts";
import { logPrefix, segmentIn } from "../layout/keys.ts";
import { type LogKind, SESSION_PARTS } from "../layout/parts.ts";
import { type LogFolder, logFolder } from "../log/folder.ts";
import { isEmptyVersion, versionOf } from "../log/format/version.ts";
import { readRing } from "../log/ring.ts";
import { cursorsOf } from "../wire/cursor.ts";

/** Each log costs up to a ring's worth of reads. */
const MAX_PAGE = 100;

/** Null for a tombstone, and for a log that was created for a write that never came. */
export async function stat(folder: LogFolder): Promise<LogInfo | null> {
  const { head } = await readRing(folder);
  if (isEmptyVersion(head)) return null;
  const updatedAt = new Date(head.updatedAt).toISOString();
  return { name: head.name, count: head.count, version: versionOf(head), updatedAt };
}

/** A session's logs or state documents after the one with this key segment, and the segment to go on after. */
export async function logsAfter(
  session: Scope,
  kind: LogKind,
  after: string,
  limit = MAX_PAGE,
): Promise<{ logs: LogInfo[]; next?: string }> {
  const prefix = SESSION_PARTS[kind];

  const page = await session.bucket.list({
    prefix,
    shallow: true,
    after: after ? logPrefix(kind, after) : undefined,
    limit: Math.min(limit, MAX_PAGE),
  });
  const found = await Promise.all(page.prefixes.map((key) => stat(logFolder(session, kind, segmentIn(prefix, key)))));
  return { logs: found.filter((log) => log !== null), next: page.next && segmentIn(prefix, page.next) };
}

/** One page of them, by their original names. */
export async function listLogs(
  session: Scope,
  kind: LogKind,
  { limit, cursor }: PageOptions = {},
): Promise<Progress & { logs: LogInfo[] }> {
  checkInteger("limit", limit, 1);
  const cursors = cursorsOf([session.prefix, "logs", kind], { after: "" });
  const { logs, next } = await logsAfter(session, kind, cursors.parse(cursor).after, limit);
  return { logs, ...cursors.at(next !== undefined && { after: next }) };
}
