import type { ListPage } from "../bucket/bucket.ts";
import type { Folder } from "../bucket/scope.ts";
import type { PageOptions, Progress } from "../contract/calls.ts";
import { checkInteger } from "../contract/limits.ts";
import { indexOwnerOf, parseKey, segmentIn, TENANTS } from "../layout/keys.ts";
import { idOfSegment } from "../layout/segment.ts";
import { sessionAt } from "../sessions/folder.ts";
import { inspectRecord } from "../sessions/record/record.ts";
import { cursorsOf } from "../wire/cursor.ts";

/** Most tenants cost one LIST, and a Worker on the free plan may make 50 calls to S3. */
const MAX_PAGE = 40;

/** Enough to get past a few deleted sessions. */
const RECORDS_TRIED = 5;

/** An erasure leaves nothing but the tombstones of sessions, and a live session's user has a catalog. */
const isAlive = ({ objects }: ListPage): boolean =>
  objects.some(({ key }) => indexOwnerOf(key) || ["catalog", "shared workspace"].includes(parseKey(key).type));

/** The id as a record has it, for one so long that the keys hold only its hash. */
async function recordedId(root: Folder, { objects }: ListPage): Promise<string | undefined> {
  const sessions = new Map(
    objects.map(({ key }) => parseKey(key).session).map((session) => [session?.prefix, session]),
  );
  for (const session of [...sessions.values()].filter((each) => each !== undefined).slice(0, RECORDS_TRIED)) {
    const { record } = await inspectRecord(sessionAt(root, session));
    if (record?.status === "active") return record.tenant;
  }
  return undefined;
}

/** The id of the tenant at `prefix`, unless a listing shows that only tombstones are left there. */
async function tenantAt(root: Folder, prefix: string): Promise<string | undefined> {
  const segment = segmentIn(TENANTS, prefix);
  const id = idOfSegment(segment);
  if (id !== undefined && isAlive(await root.bucket.list({ prefix, limit: 3 }))) return id;
  const page = await root.bucket.list({ prefix });
  if (!isAlive(page) && page.next === undefined) return undefined;
  return id ?? (await recordedId(root, page)) ?? segment;
}

/** One page of the tenants that have data in the bucket. */
export async function listTenants(
  root: Folder,
  { limit = MAX_PAGE, cursor }: PageOptions,
): Promise<Progress & { tenants: string[] }> {
  checkInteger("limit", limit, 1);
  const cursors = cursorsOf(["tenants"], { after: "" });
  const after = cursors.parse(cursor).after || undefined;
  const page = await root.bucket.list({ prefix: TENANTS, shallow: true, after, limit: Math.min(limit, MAX_PAGE) });
  const found = await Promise.all(page.prefixes.map((prefix) => tenantAt(root, prefix)));
  const tenants = found.filter((tenant) => tenant !== undefined);
  return { tenants, ...cursors.at(page.next !== undefined && { after: page.next }) };
}
