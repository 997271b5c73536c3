import type { Step } from "../../bucket/budget.ts";
import type { Folder } from "../../bucket/scope.ts";
import { afterAnswer } from "../../files/parallel.ts";
import type { IndexKind } from "../../layout/keys.ts";
import { listShards, memoryFor, type Shard } from "../index/shards.ts";
import { IndexView } from "../index/view.ts";
import { type CatalogPage, type ListedKey, listCatalog } from "./listing.ts";
import { copyAt, fetchAt, rememberedAt, type Sources, type Visit } from "./visits.ts";

/** So few sessions are fetched for no more calls than the index would take. */
const UNINDEXED_SESSIONS = 3;

const SHARDS_AT_ONCE = 6;
const FETCHES_AT_ONCE = { records: 200, text: 6 };

/** Keys beyond a page, to make up for stale keys. */
export const SPARE_KEYS = 8;

/** A walk's budget. The keys before its place are only passed over, so they do not count. */
export const WALK_CALLS = { keys: Number.POSITIVE_INFINITY };

/** Where a walk goes on. */
export const WALK_START = { after: "", deep: 0 };
export type WalkPosition = typeof WALK_START;

/**
 * Goes through one listing of a user's catalog, most recently active first. A session comes from the index if that has
 * a copy made under its key, and is fetched if not. `wanted` is how many keys to list. With `remembers`, the records
 * that this instance has seen will do, so that asking again costs one LIST.
 */
export async function startWalk(
  user: Step<Folder>,
  kind: IndexKind,
  { after, deep }: WalkPosition,
  { wanted = 1000, remembers = false } = {},
): Promise<Walk> {
  const walked = user.runtime.cache.section<true>("walked");
  const isWarm = remembers && walked.get(user.bucket.identity);
  const [page, early] = await Promise.all([
    listCatalog(user, after, wanted, deep > 0),
    isWarm || deep ? undefined : listShards(user, kind),
  ]);
  if (remembers) walked.set(user.bucket.identity, true);
  const unknown = page.keys.filter((listed) => !(isWarm && rememberedAt(user, listed)));
  // A page's spare keys are seldom looked up.
  const few = UNINDEXED_SESSIONS + (isWarm ? SPARE_KEYS : 0);
  const usesIndex = !page.isDeep && (unknown.length > few || Boolean(early?.length));
  const index = usesIndex ? new IndexView(user, kind, early ?? (await listShards(user, kind))) : undefined;
  return new Walk({ user, index, remembers, isFirstPage: !after }, page, after);
}

export class Walk {
  readonly #sources: Sources & { user: Step<Folder> };
  readonly #page: CatalogPage;
  readonly #after: string;
  readonly #found = new Set<string>();
  #taken = 0;
  #release = (): void => {};

  constructor(sources: Sources & { user: Step<Folder> }, page: CatalogPage, after: string) {
    this.#sources = sources;
    this.#page = page;
    this.#after = after;
  }

  /** Whether another wave may follow: keys are left, and the budget is not spent. */
  get hasMore(): boolean {
    return this.#taken < this.#page.keys.length && (this.#taken === 0 || !this.#sources.user.budget.isSpent);
  }

  /** The position just past `key`, or else past all the waves so far. False at the catalog's end. */
  positionAfter(key?: string): WalkPosition | false {
    const { keys, next, isDeep } = this.#page;
    const last = key ?? keys[this.#taken - 1]?.key;
    const after = last === keys.at(-1)?.key ? next : (last ?? this.#after);
    return after !== undefined && { after, deep: Number(isDeep) };
  }

  /** The next keys, up to `most`, that one wave of calls resolves. No session comes twice. */
  async wave(most = Number.POSITIVE_INFINITY, mostShards = SHARDS_AT_ONCE): Promise<Visit[]> {
    const sources = this.#sources;
    const { user, index } = sources;
    const { keys } = this.#page;
    const [first, last, next] = [keys[0], keys[this.#taken - 1], keys[this.#taken]];
    if (first && last && next) await index?.pass(first.key, last.key, next.time);
    const mostFetches = Math.min(FETCHES_AT_ONCE[index?.kind ?? "records"], user.budget.affords(1));
    const { planned, memory } = plan(index, keys.slice(this.#taken, this.#taken + most), mostFetches, mostShards);
    this.#release();
    if (memory) this.#release = await user.runtime.hold(memory);

    const lookUp = async (listed: ListedKey): Promise<Visit | undefined> =>
      (await copyAt(sources, listed)) ?? (index?.candidates(listed).length ? undefined : fetchAt(sources, listed));
    const known = await Promise.all(planned.map(lookUp));
    // A shard's key can name sessions that it no longer stands for. Those are fetched now, as many as one wave may.
    const leftOut = planned.filter((_, at) => !known[at])[mostFetches];
    const taken = leftOut ? planned.slice(0, planned.indexOf(leftOut)) : planned;
    const visits = await Promise.all(taken.map((listed, at) => known[at] ?? fetchAt(sources, listed)));
    this.#taken += taken.length;
    return visits.map((visit) => this.#once(visit));
  }

  /** Brings the index up to date with what was fetched. */
  async save(): Promise<void> {
    this.#release();
    const { keys, next } = this.#page;
    const [first, last] = [keys[0], keys[this.#taken - 1]];
    const reaches = { start: !this.#after, end: next === undefined && this.#taken === keys.length };
    if (first && last) await this.#sources.index?.save(first, last, reaches);
  }

  /** Ends the walk. The index is saved after the answer. */
  end(): void {
    if (this.#sources.index) afterAnswer(this.#sources.user.runtime, () => this.save());
  }

  #once(visit: Visit): Visit {
    const { key, session, info, problem } = visit;
    if (this.#found.has(session.segment)) return { key, session };
    if (info || problem) this.#found.add(session.segment);
    return visit;
  }
}

/** The first of these keys, as many as need no more than so many fetches and new shards, and the shards' memory. */
function plan(
  index: IndexView | undefined,
  keys: readonly ListedKey[],
  mostFetches: number,
  mostShards: number,
): { planned: ListedKey[]; memory: number } {
  const shards = new Set<Shard>();
  const planned: ListedKey[] = [];
  let fetches = 0;
  for (const listed of keys) {
    const [shard] = index?.candidates(listed) ?? [];
    const isNew = shard && !shards.has(shard) && !index?.isLoaded(shard);
    if (shard ? isNew && shards.size === mostShards : ++fetches > mostFetches) break;
    if (isNew) shards.add(shard);
    planned.push(listed);
  }
  return { planned, memory: [...shards].reduce((sum, shard) => sum + memoryFor(shard), 0) };
}
