import { unitOfKey } from "./backup-keys.ts";

// The sweep's own keys. A unit is a session or a shared workspace, named by its prefix from the bucket's root.

export const DUE = "due/";
/** Says that an audit has seen every unit. It sorts just before the marks, so that one listing shows both. */
export const AUDITED = `${DUE}audited`;
/** Marks: units that have been written to. */
export const CHANGED = `${DUE}changed/`;
/** Units in which something expires. */
export const DEADLINES = `${DUE}deadlines/`;

export type DueList = typeof CHANGED | typeof DEADLINES;

/** What a key in the due list says. */
export interface Due {
  list: DueList;
  /** When the visit is due. Keys sort by it. */
  time: number;
  unit: string;
  nonce: string;
  /** In a mark: when its writer made it. */
  writtenAt?: number;
  /** In a mark: the time of the deadline that its writer added, under the same nonce. */
  expiry?: number;
}

const LAST_TIME = 9_999_999_999_999;

/** A time as a key can hold it. */
export const dueTime = (time: number): number => Math.min(Math.max(Math.ceil(time), 1), LAST_TIME);

export const dueKey = ({ list, time, unit, nonce, writtenAt = 0, expiry = 0 }: Due): string =>
  `${list}${String(dueTime(time)).padStart(13, "0")}/${unit}${writtenAt}.${expiry}.${nonce}`;

export function parseDueKey(key: string): Due | undefined {
  const [, list, time, unit = "", writtenAt, expiry, nonce = ""] =
    /^(due\/(?:changed|deadlines)\/)(\d{13})\/(.+\/)(\d+)\.(\d+)\.([0-9a-f]+)$/s.exec(key) ?? [];
  if (unitOfKey(unit) !== unit) return undefined;
  const times = { writtenAt: Number(writtenAt) || undefined, expiry: Number(expiry) || undefined };
  return { list: list as DueList, time: Number(time), unit, nonce, ...times };
}

/** The prefixes of a unit's tenant, and of its owner: its user, or the tenant again for a workspace of the tenant. */
export function ownersOf(unit: string): { tenant: string; owner: string } {
  const [owner = "", tenant = ""] = /^(tenants\/[^/]+\/)(?:users\/[^/]+\/)?/.exec(unit) ?? [];
  return { tenant, owner };
}

/** One of `count` sweeps that share a bucket's work. `index` counts from 1, and 0 is the same as `count`. */
export interface SweepShard {
  /** Which of them. */
  index: number;
  /** How many there are, up to 64. */
  count: number;
}

const suffixOf = ({ index, count }: SweepShard): string => (count > 1 ? `-${index || count}-of-${count}` : "");

/** Where a shard's audit goes on. */
export const auditCursorKey = (shard: SweepShard): string => `sweep/cursor${suffixOf(shard)}`;
/** Says that one shard has ended its first audit, until all have. */
export const shardAuditedKey = (shard: SweepShard): string => `sweep/audited${suffixOf(shard)}`;

export const USAGE = "usage/";
/** The ledger names tenants and owners by digests, so that it holds no id. */
export const ledgerKey = (tenant: string, owner = "total"): string => `${USAGE}${tenant}/${owner}`;
/** A page below a full one. `full` is that page's own nonce. */
export const ledgerPageKey = (first: string, full: string, branch: string): string => `${first}.${full}.${branch}`;
