import type { ObjectInfo } from "../bucket/bucket.ts";
import type { Budget } from "../bucket/budget.ts";
import { listPages } from "../bucket/listing.ts";
import type { Scope } from "../bucket/scope.ts";
import { toText } from "../contract/bytes.ts";
import { FILES, keyOf, NOTICES, parseNoticeKey, shardKey, UPLOADS, uploadOf } from "../layout/keys.ts";
import { NOTICE_MS, TRUST_MS } from "../layout/times.ts";
import { isClaim, mayBeClaim } from "./changes/claims.ts";
import { isMoveMark } from "./changes/moves.ts";
import { removeUnchanged } from "./changes/remove.ts";
import { dropStaleMarks } from "./modes.ts";
import { inParallel } from "./parallel.ts";
import { justBefore, precedes } from "./paths.ts";
import { listShards, readShard, stillCurrent } from "./search/shards.ts";
import { abortUpload } from "./uploads/uploads.ts";

/** R2 drops an unfinished upload after a week by itself. */
export const UPLOAD_LIFE_MS = 7 * 24 * 3600_000;

/** What a spent budget leaves undone waits for the next visit. */
type Visit = Scope & { budget?: Budget };

/** A shard is stale if it holds old text, or text where a delete would not look for it. */
async function dropStaleShards({ bucket }: Scope, dryRun: boolean): Promise<number> {
  let stale = 0;
  let previous = "";
  for (const shard of await listShards(bucket, "")) {
    const files = await readShard(bucket, shard);
    const inPlace = files[0] !== undefined && precedes(previous, files[0].path);
    previous = shard.last;
    if (inPlace && (await stillCurrent(bucket, files)).length === files.length) continue;
    stale++;
    if (!dryRun) await bucket.delete([shardKey(shard)]);
  }
  return stale;
}

async function dropOldUploads({ bucket, runtime, budget }: Visit, dryRun: boolean): Promise<number> {
  const abandoned = new Set<string>();
  for await (const { objects } of listPages(bucket, { prefix: UPLOADS })) {
    for (const { key, modifiedAt } of objects) {
      if (runtime.clock.now() - modifiedAt > UPLOAD_LIFE_MS) abandoned.add(uploadOf(key));
    }
  }
  if (dryRun) return abandoned.size;
  let dropped = 0;
  for (const id of abandoned) {
    if (dropped > 0 && budget?.isSpent) break;
    await abortUpload(bucket, id);
    dropped++;
  }
  return dropped;
}

/** Removes the old claims from one path to another. A newer one has a notice of its own. */
async function dropClaims(scope: Scope, first: string, last: string): Promise<void> {
  const { bucket, runtime } = scope;
  const isOld = (object: ObjectInfo): boolean => runtime.clock.now() - object.modifiedAt > NOTICE_MS;
  for await (const page of listPages(bucket, { prefix: FILES, after: justBefore(keyOf(first)) })) {
    const suspects = page.objects.filter((object) => mayBeClaim(object) && !precedes(keyOf(last), object.key));
    const found = await inParallel(suspects, ({ key }) => bucket.head(key));
    await removeUnchanged(
      scope,
      found.flatMap((object) => (object && isClaim(object) && isOld(object) ? [object] : [])),
    );
    if (page.next && !precedes(page.next, keyOf(last))) break;
  }
}

async function dropOldNotices(scope: Visit, dryRun: boolean): Promise<number> {
  const { bucket, runtime, budget } = scope;
  const { objects } = await bucket.list({ prefix: NOTICES });
  const old = objects.filter(({ modifiedAt }) => runtime.clock.now() - modifiedAt > TRUST_MS);
  const orphans = (notices: readonly { key: string }[]): number => notices.filter((each) => !isMoveMark(each)).length;
  if (dryRun) return orphans(old);
  const done: string[] = [];
  for (const { key } of old) {
    if (done.length > 0 && budget?.isSpent) break;
    const notice = parseNoticeKey(key).kind === "delete" ? await bucket.get(key) : null;
    const [first = "", last = ""] = notice ? toText(await notice.bytes()).split("\n") : [];
    // safeguard: sweep-claims
    if (notice) await dropClaims(scope, first, last);
    done.push(key);
  }
  await bucket.delete(done);
  return orphans(old.slice(0, done.length));
}

/** Removes what a crash or a race left in a workspace. */
export async function cleanUpWorkspace(
  scope: Visit,
  { dryRun }: { dryRun: boolean },
): Promise<{ stalePacks: number; abandonedUploads: number; orphans: number }> {
  const [stalePacks, abandonedUploads, notices, marks] = await Promise.all([
    dropStaleShards(scope, dryRun),
    dropOldUploads(scope, dryRun),
    dropOldNotices(scope, dryRun),
    dropStaleMarks(scope, dryRun),
  ]);
  return { stalePacks, abandonedUploads, orphans: notices + marks };
}
