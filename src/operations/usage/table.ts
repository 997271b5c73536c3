import type { Folder } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import { inParallel } from "../../files/parallel.ts";
import { ledgerPageKey } from "../../layout/due-keys.ts";
import { KEY_INTERVAL_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { type Entry, isClosing, isForgotten, type Page, putPage, readPage, sumOf } from "./page.ts";

// A table maps names to entries, and its first page gives their sum. It is one page until that is full, and then a
// tree, so that a user with a million sessions costs three small pages a visit.

const PAGE_ENTRIES = 512;
const BRANCHES = 32;

/** Gives the entry to store. It may be asked again, even about its own result. Returning `old` changes nothing. */
export type Change = (old: Entry | undefined) => Entry | undefined;

export interface Writing {
  root: Folder;
  /** After this time nothing more is written: what the changes rest on may have been outdated and forgotten. */
  until: number;
  onDamage(damage: HaversackError): void;
}

/** A table's sum, and how many entries of its first page are not zero. */
export type Summary = Entry & { count: number };

/** Names are hexadecimal digests. */
const branchOf = (name: string, depth: number): string =>
  String(Number.parseInt(name.slice(2 * depth, 2 * depth + 2), 16) % BRANCHES);

/** The change that carries a page's sum up. */
export const toSum =
  ({ bytes, objects, at }: Entry): Change =>
  (old) =>
    // safeguard: later-sum
    old && old.at >= at ? old : { bytes, objects, at };

const busy = (): HaversackError => new HaversackError("contended", "Other sweeps kept the usage ledger busy.");

const summaryOf = (page: Page): Summary => ({
  ...sumOf(page),
  count: Object.values(page.entries).filter(({ objects }) => objects > 0).length,
});

function apply(entries: Record<string, Entry>, name: string, change: Change): boolean {
  const entry = change(entries[name]);
  if (!entry || entry === entries[name]) return false;
  entries[name] = entry;
  return true;
}

/** Applies the changes to the table whose first page is at `first`. Undefined if there is no such table even then. */
export function writeTable(
  writing: Writing,
  first: string,
  changes: ReadonlyMap<string, Change>,
  key = first,
  depth = 0,
): Promise<Summary | undefined> {
  const { root, until } = writing;
  const { clock } = root.runtime;
  const left = new Map(changes);
  const sums = new Map<string, Entry>();

  /** Writes the pages below, which are not written again if this page's own PUT loses. */
  async function descend({ entries, full = "" }: Page): Promise<void> {
    const branches = new Map<string, Map<string, Change>>();
    for (const [name, change] of left) {
      if (name in entries) continue;
      const branch = branchOf(name, depth);
      branches.set(branch, (branches.get(branch) ?? new Map()).set(name, change));
      left.delete(name);
    }
    await inParallel([...branches], async ([branch, own]) => {
      const sum = await writeTable(writing, first, own, ledgerPageKey(first, full, branch), depth + 1);
      if (sum) sums.set(branch, sum);
    });
  }

  return retry(clock, async () => {
    const seen = await readPage(root, key);
    if (isClosing(seen.page, clock.now())) return new TryAgain(busy());
    if (seen.damage) writing.onDamage(seen.damage);
    const page = { ...seen.page, closedAt: undefined };
    if (page.full) await descend(page);

    let isChanged = seen.damage !== undefined;
    const overflow = new Map<string, Change>();
    let count = Object.keys(page.entries).length;
    for (const [name, change] of left) {
      const isNew = !(name in page.entries);
      if (isNew && count >= PAGE_ENTRIES) overflow.set(name, change);
      else if (apply(page.entries, name, change)) [isChanged, count] = [true, count + Number(isNew)];
    }
    for (const [branch, sum] of sums) isChanged = apply(page.below, branch, toSum(sum)) || isChanged;
    if (!isChanged && overflow.size === 0) return seen.etag === undefined ? undefined : summaryOf(page);

    const now = Math.floor(clock.now());
    if (now > until) throw new HaversackError("contended", "A measurement took too long to reach the usage ledger.");
    if (overflow.size) page.full = clock.nonce();
    for (const [name, entry] of Object.entries(page.entries))
      if (!left.has(name) && isForgotten(entry, now)) delete page.entries[name];
    page.revision = Math.max(page.revision + 1, now);
    const result = await putPage(root, key, seen, page);
    if (result.outcome !== "won")
      return new TryAgain("fault" in result ? result.fault : busy(), root.bucket.throttlesKeys ? KEY_INTERVAL_MS : 0);
    // Only now that the page says so may names go below it.
    return overflow.size ? writeTable(writing, first, overflow, key, depth) : summaryOf(page);
  });
}

/** One name's entry. */
export async function readEntry(root: Folder, first: string, name: string): Promise<Entry | undefined> {
  for (let [key, depth] = [first, 0]; ; depth++) {
    const { entries, full } = (await readPage(root, key)).page;
    if (name in entries || !full) return entries[name];
    key = ledgerPageKey(first, full, branchOf(name, depth));
  }
}

/** The names of a table that hold anything, from at most so many of its pages. */
export async function namesIn(root: Folder, first: string, mostPages: number): Promise<string[]> {
  const names: string[] = [];
  const keys = [first];
  for (const [index, key] of keys.entries()) {
    if (index === mostPages) break;
    const { entries, full = "", below } = (await readPage(root, key)).page;
    const holding = (all: Page["entries"]): string[] => Object.keys(all).filter((name) => all[name]?.objects);
    names.push(...holding(entries));
    keys.push(...holding(below).map((branch) => ledgerPageKey(first, full, branch)));
  }
  return names;
}
