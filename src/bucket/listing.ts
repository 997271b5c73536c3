import type { Bucket, ListPage, ListRequest, ObjectInfo } from "./bucket.ts";
import { PAGE_KEYS } from "./rules.ts";

/** Every page of a listing. */
export async function* listPages(bucket: Bucket, request: ListRequest): AsyncGenerator<ListPage> {
  let after = request.after;
  do {
    const page = await bucket.list({ ...request, after });
    yield page;
    after = page.next;
  } while (after !== undefined);
}

export async function listAll(bucket: Bucket, prefix: string): Promise<ObjectInfo[]> {
  const listed: ObjectInfo[] = [];
  for await (const { objects } of listPages(bucket, { prefix })) listed.push(...objects);
  return listed;
}

/** A string that `<` orders as UTF-8 orders the key. UTF-16 differs only in putting surrogates below U+E000. */
export const rankOf = (key: string): string =>
  key.replace(/[\ud800-\uffff]/g, (unit) => {
    const code = unit.charCodeAt(0);
    return String.fromCharCode(code < 0xe000 ? code + 0x2000 : code - 0x800);
  });

/** A list request in the words that R2 and S3 share. */
export interface ProviderQuery {
  prefix: string;
  delimiter?: string;
  startAfter?: string;
  cursor?: string;
  limit: number;
}

export interface ProviderPage {
  objects: ObjectInfo[];
  prefixes: string[];
  /** Set when more follows. */
  cursor?: string;
}

/** One page from a provider, which may repeat the prefix that a listing starts after, or send a page with nothing on it. */
export async function pageOf(
  { prefix, shallow, after, limit = PAGE_KEYS }: ListRequest,
  ask: (query: ProviderQuery) => Promise<ProviderPage>,
): Promise<ListPage> {
  const query: ProviderQuery = {
    prefix,
    delimiter: shallow ? "/" : undefined,
    // MinIO refuses a start that lies outside the prefix.
    startAfter: after?.startsWith(prefix) ? after : undefined,
    // One more than is wanted makes up for a repeated prefix. It is also never 1: asked for one key below a prefix
    // that is itself a key, as a directory marker is, MinIO says that there are no more.
    limit: Math.min(limit + 1, PAGE_KEYS),
  };
  if (after && !query.startAfter && rankOf(after) > rankOf(prefix)) return { objects: [], prefixes: [] };
  for (let cursor: string | undefined; ; ) {
    const page = await ask({ ...query, cursor });
    const prefixes = page.prefixes.filter((listed) => !after?.startsWith(listed));
    const names = [...page.objects.map(({ key }) => key), ...prefixes];
    cursor = page.cursor;
    if (names.length === 0 && cursor) continue;
    const kept = names.sort((a, b) => (rankOf(a) < rankOf(b) ? -1 : 1)).slice(0, limit);
    const onPage = new Set(kept);
    return {
      objects: page.objects.filter(({ key }) => onPage.has(key)),
      prefixes: prefixes.filter((listed) => onPage.has(listed)),
      next: cursor || names.length > limit ? kept.at(-1) : undefined,
    };
  }
}
