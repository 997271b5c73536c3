import type { Folder } from "../../bucket/scope.ts";
import { type Due, type DueList, parseDueKey, type SweepShard } from "../../layout/due-keys.ts";
import { isInShard } from "./shard.ts";

/** Most of the deadlines lie in the future, so the first look at a list is a short one. */
const FIRST_PAGE_KEYS = 100;

/** A key that has come due. */
export interface DueKey extends Due {
  key: string;
  /** It has waited since then. */
  since: number;
  /** Its body says how far a visit has got. */
  hasProgress: boolean;
}

/** A unit, and the keys that call for a visit to it. */
export interface DueUnit {
  unit: string;
  calls: DueKey[];
}

/** The shard's units that are due by `now`, oldest first, a page of keys at a time. */
export async function* duePages(
  root: Folder,
  list: DueList,
  now: number,
  shard: SweepShard,
): AsyncGenerator<DueUnit[]> {
  let after: string | undefined;
  do {
    const page = await root.bucket.list({ prefix: list, after, limit: after ? undefined : FIRST_PAGE_KEYS });
    after = page.next;
    const units = new Map<string, DueUnit>();
    for (const { key, size, modifiedAt } of page.objects) {
      const due = parseDueKey(key);
      if (due && due.time > now) after = undefined;
      if (!due || due.time > now || !isInShard(shard, due.unit)) continue;
      const found = units.get(due.unit) ?? { unit: due.unit, calls: [] };
      units.set(due.unit, found);
      found.calls.push({ ...due, key, since: Math.max(due.time, modifiedAt), hasProgress: size > 0 });
    }
    yield [...units.values()];
  } while (after !== undefined);
}

/** The units that a step leaves due. */
export class Backlog {
  readonly #units = new Set<string>();
  #oldest = Number.POSITIVE_INFINITY;

  add({ unit, calls }: DueUnit): void {
    this.#units.add(unit);
    for (const { since } of calls) this.#oldest = Math.min(this.#oldest, since);
  }

  report(now: number): { backlog: number; oldestDueSeconds: number } {
    return { backlog: this.#units.size, oldestDueSeconds: Math.max(Math.floor((now - this.#oldest) / 1000), 0) };
  }
}
