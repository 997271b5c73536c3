import type { Scope } from "../bucket/scope.ts";
import type { PageOptions, Progress } from "../contract/calls.ts";
import { hasCode } from "../contract/errors.ts";
import type { LogInfo } from "../contract/history.ts";
import { checkInteger } from "../contract/limits.ts";
import { logPrefix, segmentIn } from "../layout/keys.ts";
import { type LogKind, SESSION_PARTS } from "../layout/parts.ts";
import { idOfSegment } from "../layout/segment.ts";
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

/** One page of a session's logs or state documents, by their original names. Those that cannot be read are named apart. */
export async function listLogs(
  session: Scope,
  kind: LogKind,
  { limit = MAX_PAGE, cursor }: PageOptions = {},
): Promise<Progress & { logs: LogInfo[]; damaged?: string[] }> {
  checkInteger("limit", limit, 1);
  const cursors = cursorsOf([session.prefix, "logs", kind], { after: "" });
  const { after } = cursors.parse(cursor);
  const prefix = SESSION_PARTS[kind];
  const page = await session.bucket.list({
    prefix,
    shallow: true,
    after: after ? logPrefix(kind, after) : undefined,
    limit: Math.min(limit, MAX_PAGE),
  });
  const statOrName = (segment: string): Promise<LogInfo | string | null> =>
    stat(logFolder(session, kind, segment)).catch((error: unknown) => {
      if (hasCode(error, "damaged")) return idOfSegment(segment) ?? segment;
      throw error;
    });
  const found = await Promise.all(page.prefixes.map((key) => statOrName(segmentIn(prefix, key))));
  const damaged = found.filter((log) => typeof log === "string");
  return {
    logs: found.filter((log) => log !== null && typeof log !== "string"),
    ...(damaged.length > 0 && { damaged }),
    ...cursors.at(page.next !== undefined && { after: segmentIn(prefix, page.next) }),
  };
}
