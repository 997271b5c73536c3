import type { ListPage, ListRequest, ObjectInfo } from "../bucket.ts";
import { rankOf } from "../listing.ts";
import { PAGE_KEYS } from "../rules.ts";

const BLOCK_KEYS = 1024;

/** The first position at which `reached` holds, given that it holds from there on. */
function bisect<T>(items: readonly T[], reached: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (reached(items[middle] as T)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Objects in key order, for the backends that list for themselves. Kept in blocks, so that no change moves them all. */
export class ObjectIndex<T extends ObjectInfo> {
  readonly #objects = new Map<string, T>();
  readonly #blocks: string[][] = [[]];

  get(key: string): T | undefined {
    return this.#objects.get(rankOf(key));
  }

  set(object: T): void {
    const rank = rankOf(object.key);
    if (!this.#objects.has(rank)) {
      const { block, number, position } = this.#locate(rank);
      block.splice(position, 0, rank);
      if (block.length > BLOCK_KEYS) this.#blocks.splice(number + 1, 0, block.splice(BLOCK_KEYS / 2));
    }
    this.#objects.set(rank, object);
  }

  delete(key: string): void {
    const rank = rankOf(key);
    if (!this.#objects.delete(rank)) return;
    const { block, number, position } = this.#locate(rank);
    block.splice(position, 1);
    if (block.length === 0 && this.#blocks.length > 1) this.#blocks.splice(number, 1);
  }

  list({ prefix, shallow, after = "", limit = PAGE_KEYS }: ListRequest): ListPage {
    const page: ListPage = { objects: [], prefixes: [] };
    let last = after;
    let object = this.#firstFrom(rankOf(after) < rankOf(prefix) ? prefix : `${after}\0`);
    while (object?.key.startsWith(prefix)) {
      if (page.objects.length + page.prefixes.length >= Math.min(limit, PAGE_KEYS)) return { ...page, next: last };
      const { key, size, etag, modifiedAt } = object;
      const slash = shallow ? key.indexOf("/", prefix.length) : -1;
      last = slash < 0 ? key : key.slice(0, slash + 1);
      if (slash < 0) page.objects.push({ key, size, etag, modifiedAt });
      else if (!after.startsWith(last)) page.prefixes.push(last);
      // "0" follows "/", so that skips everything below a prefix.
      object = this.#firstFrom(slash < 0 ? `${key}\0` : `${key.slice(0, slash)}0`);
    }
    return page;
  }

  #firstFrom(key: string): T | undefined {
    const { block, position } = this.#locate(rankOf(key));
    const rank = block[position];
    return rank === undefined ? undefined : this.#objects.get(rank);
  }

  #locate(rank: string): { block: string[]; number: number; position: number } {
    const reaching = bisect(this.#blocks, (block) => (block.at(-1) ?? "") >= rank);
    const number = Math.min(reaching, this.#blocks.length - 1);
    const block = this.#blocks[number] as string[];
    return { block, number, position: bisect(block, (other) => other >= rank) };
  }
}
