import { atRoot, type Folder } from "../../bucket/scope.ts";
import { hasCode } from "../../contract/errors.ts";
import { inParallel } from "../../files/parallel.ts";
import { ledgerKey } from "../../layout/due-keys.ts";
import { segmentIn, TENANTS } from "../../layout/keys.ts";
import { digestOf } from "../../wire/digest.ts";
import { reconsiderQuota } from "../policy/quota.ts";
import { readPage, type Size, sumOf } from "./page.ts";
import { type Change, toSum, type Writing, writeTable } from "./table.ts";

// Each owner has a table of its units, and each tenant a table of its owners' sums.

/** What the ledger calls the unit, the owner or the tenant at a prefix. */
export const nameOf = (prefix: string): string => digestOf(prefix).slice(0, 20);

/** The first page of a tenant's table, or of one of its owners'. Both are given by prefix. */
export const tableOf = (tenant: string, owner?: string): string => ledgerKey(nameOf(tenant), owner && nameOf(owner));

export async function readSum(folder: Folder, table: string): Promise<Size> {
  const { page, damage } = await readPage(atRoot(folder), table);
  if (damage) throw damage;
  const { bytes, objects } = sumOf(page);
  return { bytes, objects };
}

/** By the name of each owner, the changes by the name of each unit. */
export type TenantChanges = Map<string, Map<string, Change>>;

/**
 * Changes units' entries, and carries the sums up to the tenant and its quota. Repeating it after a crash finishes it. Returns how
 * many units each owner has, up to a page's worth.
 */
export async function writeLedger(
  writing: Writing,
  tenant: string,
  changes: TenantChanges,
): Promise<Map<string, number>> {
  const sums = new Map<string, Change>();
  const counts = new Map<string, number>();
  await inParallel([...changes], async ([owner, own]) => {
    const summary = await writeTable(writing, ledgerKey(nameOf(tenant), owner), own);
    if (!summary) return;
    sums.set(owner, toSum(summary));
    counts.set(owner, summary.count);
  });
  if (sums.size) await writeTable(writing, tableOf(tenant), sums);
  const readBytes = async (): Promise<number> => (await readSum(writing.root, tableOf(tenant))).bytes;
  // Even if nothing has changed: this may be the repeat of a call that died here.
  await reconsiderQuota(writing.root, segmentIn(TENANTS, tenant), readBytes).catch((error: unknown) => {
    if (!hasCode(error, "damaged")) throw error;
    writing.onDamage(error);
  });
  return counts;
}
