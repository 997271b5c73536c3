import { listPages } from "../../bucket/listing.ts";
import { atRoot, type Folder, subfolder } from "../../bucket/scope.ts";
import type { Id } from "../../contract/ids.ts";
import { AUDITED, CHANGED, DUE, ledgerKey, ownersOf, parseDueKey } from "../../layout/due-keys.ts";
import { parseKey, userPrefix } from "../../layout/keys.ts";
import { MARK_COVERS_MS, TRUST_MS } from "../../layout/times.ts";
import { markAfresh, markChanged } from "../../sessions/due/mark.ts";
import { sessionAt } from "../../sessions/folder.ts";
import { inspectRecord } from "../../sessions/record/record.ts";
import { nameOf, readSum, type TenantChanges, tableOf, writeLedger } from "./ledger.ts";
import { addObjects, countsNothing, NOTHING } from "./measure.ts";
import type { Size } from "./page.ts";
import { type Change, namesIn, readEntry, type Writing } from "./table.ts";

/** What a request may spend on measuring one unit, and on forgetting what was erased. The sweep does any more. */
const MOST_LISTS = 16;
const MOST_PAGES = 33;
const MOST_OWNERS = 20;

export interface LedgerUsage extends Size {
  /**
   * Every write that was acknowledged before this time is counted. Undefined until the bucket's first audit has ended,
   * since sessions of an earlier release may be missing until then.
   */
  asOf: number | undefined;
}

/** The oldest mark bounds what may be uncounted. One that a visit has put off is dated a minute after that visit. */
async function countedUntil({ root, runtime }: Folder): Promise<number | undefined> {
  const now = runtime.clock.now();
  const { objects } = await root.list({ prefix: DUE, limit: 4 });
  if (!objects.some(({ key }) => key === AUDITED)) return undefined;
  const oldest = objects.map(({ key }) => parseDueKey(key)).find((due) => due?.list === CHANGED);
  return oldest ? Math.min(now, oldest.time - MARK_COVERS_MS) : now;
}

/** What the ledger says of a tenant, given by its folder, or of one of its users. It takes two requests. */
export async function readUsage(tenant: Folder, user?: Id): Promise<LedgerUsage> {
  // In this order, since a mark goes only after its unit is in the ledger.
  const asOf = await countedUntil(tenant);
  const owner = user === undefined ? undefined : tenant.prefix + userPrefix(user);
  return { ...(await readSum(tenant, tableOf(tenant.prefix, owner))), asOf };
}

/** The tenant's bytes alone, in one request. */
export const readTenantBytes = async (tenant: Folder): Promise<number> =>
  (await readSum(tenant, tableOf(tenant.prefix))).bytes;

const writingFrom = (root: Folder, began: number): Writing => ({
  root,
  until: began + TRUST_MS,
  onDamage(damage) {
    throw damage;
  },
});

/** Undefined if the unit is too large to measure within a request. */
async function measure(root: Folder, unit: string): Promise<Size | undefined> {
  const { session } = parseKey(unit);
  if (session && countsNothing((await inspectRecord(sessionAt(root, session))).record)) return NOTHING;
  let [size, lists] = [NOTHING, 0];
  for await (const { objects, next } of listPages(root.bucket, { prefix: unit })) {
    size = addObjects(size, objects);
    if (++lists === MOST_LISTS && next !== undefined) return undefined;
  }
  return size;
}

/** Measures one session or shared workspace, given by its prefix, and updates the ledger without waiting for the sweep. */
export async function measureNow(above: Folder, unit: string): Promise<void> {
  const root = atRoot(above);
  const { tenant, owner } = ownersOf(unit);
  const folder = subfolder(root, unit);
  // The mark's visit finishes this if it is cut off.
  const [before] = await Promise.all([readEntry(root, tableOf(tenant, owner), nameOf(unit)), markChanged(folder)]);
  const began = Math.floor(root.runtime.clock.now());
  const size = await measure(root, unit);
  if (!size) return markAfresh(folder);
  // What was there before this began is older, whatever its replica's clock said.
  const at = Math.max(began, before?.at ?? 0);
  const change: Change = (old) => (old && old.at > at ? old : { ...old, ...size, at });
  await writeLedger(writingFrom(root, began), tenant, new Map([[nameOf(owner), new Map([[nameOf(unit), change]])]]));
}

/** What was measured before an erasure began has gone with it. Whatever was written since has a mark of its own. */
async function forget(tenant: Folder, owners: readonly string[], erasureBeganAt: number): Promise<void> {
  const root = atRoot(tenant);
  const writing = writingFrom(root, root.runtime.clock.now());
  const change: Change = (old) => (old && old.at <= erasureBeganAt ? { ...old, ...NOTHING } : old);
  const changes: TenantChanges = new Map();
  for (const owner of owners) {
    const names = await namesIn(root, ledgerKey(nameOf(tenant.prefix), owner), Math.ceil(MOST_PAGES / owners.length));
    changes.set(owner, new Map(names.map((name) => [name, change])));
  }
  await writeLedger(writing, tenant.prefix, changes);
}

/** Takes a user whose erasure has ended out of the ledger, without waiting for the sweep. */
export const forgetUser = (tenant: Folder, user: Id, erasureBeganAt: number): Promise<void> =>
  forget(tenant, [nameOf(tenant.prefix + userPrefix(user))], erasureBeganAt);

/** The same for a tenant, as far as one request can. */
export async function forgetTenant(tenant: Folder, erasureBeganAt: number): Promise<void> {
  const owners = await namesIn(atRoot(tenant), tableOf(tenant.prefix), 1);
  await forget(tenant, owners.slice(0, MOST_OWNERS), erasureBeganAt);
}
