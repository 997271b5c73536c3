import type { Folder } from "../../bucket/scope.ts";
import type { IndexKind } from "../../layout/keys.ts";
import type { ListedKey } from "../catalog/listing.ts";
import { saveEntries } from "./save.ts";
import {
  type IndexEntry,
  lengthOfEntry,
  readShard,
  SHARD_LENGTH,
  SHARD_SESSIONS,
  type Shard,
  tagOf,
} from "./shards.ts";

/** One session costs less to fetch again than to save. */
const FEWEST_SAVED = 2;

/** A user's shards of one kind, as one call reads them in the catalog's order and then brings them up to date. */
export class IndexView {
  readonly #user: Folder;
  readonly kind: IndexKind;
  readonly #shards: Shard[];
  readonly #byTag = new Map<string, Shard[]>();
  readonly #loaded = new Map<Shard, Promise<Map<string, IndexEntry>>>();
  /** The shards that have stood in for a session, and the keys at which one has. */
  readonly #used = new Set<Shard>();
  readonly #served = new Set<IndexEntry>();
  /** Shards that are mostly out of date or empty, and their entries that are not. */
  readonly #sparse = new Map<Shard, IndexEntry[]>();
  readonly #fresh: IndexEntry[] = [];

  constructor(user: Folder, kind: IndexKind, shards: readonly Shard[]) {
    this.#user = user;
    this.kind = kind;
    // Of two that hold a session, every reader takes the same one, so that the other can go.
    this.#shards = shards.filter(({ isFilled }) => isFilled).sort((a, b) => b.tags.length - a.tags.length);
    for (const shard of this.#shards)
      for (const tag of shard.tags) this.#byTag.set(tag, [...(this.#byTag.get(tag) ?? []), shard]);
  }

  /** The shards whose keys say that they may hold a copy made under this key. */
  candidates({ segment, time, isNewest }: ListedKey): Shard[] {
    // safeguard: index-newest
    if (!isNewest) return [];
    return (this.#byTag.get(tagOf(segment)) ?? []).filter(({ newest, oldest }) => oldest <= time && time <= newest);
  }

  isLoaded(shard: Shard): boolean {
    return this.#loaded.has(shard);
  }

  async entryAt(listed: ListedKey): Promise<IndexEntry | undefined> {
    for (const shard of this.candidates(listed)) {
      const entry = (await this.#load(shard)).get(listed.key);
      if (entry?.stamp !== listed.stamp) continue;
      this.#used.add(shard);
      this.#served.add(entry);
      return entry;
    }
    return undefined;
  }

  add(entry: IndexEntry): void {
    this.#fresh.push(entry);
  }

  /** Lets go of the shards that lie wholly before `time`. The keys from `first` to `last` have been looked up. */
  async pass(first: string, last: string, time: number): Promise<void> {
    for (const [shard, loading] of this.#loaded) {
      if (shard.oldest <= time) continue;
      const entries = [...(await loading).values()];
      const live = entries.filter((entry) => this.#served.delete(entry) || entry.key < first || entry.key > last);
      const length = live.reduce((sum, entry) => sum + lengthOfEntry(entry), 0);
      if (live.length < SHARD_SESSIONS / 2 && length < SHARD_LENGTH / 2) this.#sparse.set(shard, live);
      this.#loaded.delete(shard);
    }
  }

  /** Saves what was fetched, together with what is left in sparse shards, and removes the shards that nobody needs. */
  async save(first: ListedKey, last: ListedKey, reaches: { start: boolean; end: boolean }): Promise<void> {
    await this.pass(first.key, last.key, Number.NEGATIVE_INFINITY);
    const isCovered = ({ newest, oldest }: Shard): boolean =>
      (reaches.start || newest < first.time) && (reaches.end || oldest > last.time);
    const unneeded = new Set(this.#shards.filter((shard) => isCovered(shard) && !this.#used.has(shard)));
    if (this.#fresh.length >= FEWEST_SAVED || this.#sparse.size > 2) {
      const entries = new Map([...this.#sparse.values(), this.#fresh].flat().map((entry) => [entry.key, entry]));
      const isSaved = await saveEntries(this.#user, this.kind, [...entries.values()]);
      if (isSaved) for (const shard of this.#sparse.keys()) unneeded.add(shard);
    }
    if (unneeded.size) await this.#user.bucket.delete([...unneeded].map(({ key }) => key));
  }

  #load(shard: Shard): Promise<Map<string, IndexEntry>> {
    const loading =
      this.#loaded.get(shard) ??
      readShard(this.#user, shard).then((entries) => new Map(entries.map((entry) => [entry.key, entry])));
    this.#loaded.set(shard, loading);
    return loading;
  }
}
