import type { Scope } from "../bucket/scope.ts";
import type { PageOptions, Progress } from "../contract/calls.ts";
import { invalidCursor } from "../contract/errors.ts";
import type { LogInfo } from "../contract/history.ts";
import { checkInteger } from "../contract/limits.ts";
import { type LogFolder, type LogKind, logFolder } from "../log/folder.ts";
import { isEmptyVersion, versionOf } from "../log/format/version.ts";
import { readRing } from "../log/ring.ts";

/** Each log costs up to a ring's worth of reads. */
const MAX_PAGE = 100;

/** Null for a tombstone, and for a log that was created for a write that never came. */
export async function stat(folder: LogFolder): Promise<LogInfo | null> {
  const { head } = await readRing(folder);
  if (isEmptyVersion(head)) return null;
  return {
    name: head.name,
    count: head.count,
    version: versionOf(head),
    updatedAt: new Date(head.updatedAt).toISOString(),
  };
}

/** One page of a session's logs or state documents, by their original names. */
export async function listLogs(
  session: Scope,
  kind: LogKind,
  { limit = MAX_PAGE, cursor }: PageOptions = {},
): Promise<Progress & { logs: LogInfo[] }> {
  checkInteger("limit", limit, 1);
  if (cursor !== undefined && !/^[\w!~.-]{1,100}$/.test(cursor)) {
    throw invalidCursor("this listing");
  }
  const prefix = `${kind}/`;
  const segmentIn = (key: string): string => key.slice(prefix.length).replace(/\/$/, "");
  const page = await session.bucket.list({
    prefix,
    shallow: true,
    after: cursor && `${prefix}${cursor}/`,
    limit: Math.min(limit, MAX_PAGE),
  });
  const found = await Promise.all(page.prefixes.map((key) => stat(logFolder(session, kind, segmentIn(key)))));
  const logs = found.filter((log) => log !== null);
  return page.next === undefined ? { logs } : { logs, cursor: segmentIn(page.next) };
}
