import * as z from "zod";
import { type Attempt, attempt, replacing } from "../../bucket/bucket.ts";
import type { Folder } from "../../bucket/scope.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import { HaversackError, unsupportedFormat } from "../../contract/errors.ts";
import { CLAIM_MS, CLOCK_SKEW_MS, DELETE_LANDS_MS, KEY_INTERVAL_MS, TOMBSTONE_MS } from "../../layout/times.ts";

const FORMAT = 2;

export interface Size {
  bytes: number;
  objects: number;
}

/** One line of the ledger: a unit as measured, or the sum of another page. It is a whole value, never a difference. */
export interface Entry extends Size {
  /** When the measurement began, or the other page's `revision`. An entry gives way only to a later one. */
  at: number;
  /** A unit's key among the deadlines, as `{time}.{nonce}`, and the keys before it, which may not be removed yet. */
  deadline?: string;
  earlier?: string[];
}

export interface Page {
  /** Rises with every write, and is no less than its time. */
  revision: number;
  entries: Record<string, Entry>;
  /** Once set, new names go to the pages below this one, whose keys hold this nonce. No entry ever moves. */
  full?: string;
  /** The sums of those pages. */
  below: Record<string, Entry>;
  /** When the audit began to delete it. */
  closedAt?: number;
}

const Entries = z.record(
  z.string(),
  z.object({
    bytes: z.number(),
    objects: z.number(),
    at: z.number(),
    deadline: z.string().optional(),
    earlier: z.array(z.string()).optional(),
  }),
);

const Stored = z.object({
  revision: z.number(),
  entries: Entries,
  full: z.string().optional(),
  below: Entries,
  closedAt: z.number().optional(),
});

/** A page as read. One that is missing or damaged is blank. */
export interface SeenPage {
  page: Page;
  etag?: string;
  damage?: HaversackError;
}

export async function readPage({ root }: Folder, key: string): Promise<SeenPage> {
  const page = { revision: 0, entries: {}, below: {} };
  const object = await root.get(key);
  if (!object) return { page };
  const text = toText(await object.bytes());
  const format = Number(/^\{"format":(\d+)/.exec(text)?.[1]);
  if (format > FORMAT) throw unsupportedFormat(key, format, FORMAT);
  try {
    return { page: Stored.parse(JSON.parse(text), { jitless: true }), etag: object.etag };
  } catch {
    const message = `The object ${key} is not a page of the usage ledger. Run "haversack sweep" to count again.`;
    return { page, etag: object.etag, damage: new HaversackError("damaged", message, { object: key }) };
  }
}

export function putPage({ root }: Folder, key: string, { etag }: SeenPage, page: Page): Promise<Attempt> {
  const body = toBytes(JSON.stringify({ format: FORMAT, ...page }));
  // safeguard: ledger-conditional
  const mode = replacing(etag);
  return attempt(root.put(key, body, mode, { contentType: "application/json" }));
}

export function sumOf({ entries, below, revision }: Page): Entry {
  const sum = { bytes: 0, objects: 0, at: revision };
  for (const { bytes, objects } of [...Object.values(entries), ...Object.values(below)]) {
    sum.bytes += bytes;
    sum.objects += objects;
  }
  return sum;
}

/** What is gone keeps an entry of zero for a while, so that an older measurement cannot bring it back. */
export const isForgotten = ({ objects, deadline, at }: Entry, now: number): boolean =>
  objects === 0 && deadline === undefined && now - at > TOMBSTONE_MS;

/** Whether the DELETE of a closed page may still land. */
export const isClosing = ({ closedAt }: Page, now: number): boolean =>
  closedAt !== undefined && Math.abs(now - closedAt) < CLAIM_MS + CLOCK_SKEW_MS;

/** Deletes a page that says nothing any more. A DELETE has no condition, so the page is first closed to writers. */
export async function dropEmptyPage(root: Folder, key: string): Promise<void> {
  const { clock } = root.runtime;
  const seen = await readPage(root, key);
  const { page } = seen;
  const closedAt = clock.now();
  const isEmpty = !page.full && Object.values(page.entries).every((entry) => isForgotten(entry, closedAt));
  if (seen.etag === undefined || !isEmpty || isClosing(page, closedAt)) return;
  const closed = { revision: page.revision + 1, entries: {}, below: {}, closedAt };
  if ((await putPage(root, key, seen, closed)).outcome !== "won") return;
  if (root.bucket.throttlesKeys) await clock.sleep(KEY_INTERVAL_MS);
  if (clock.now() - closedAt < CLAIM_MS - DELETE_LANDS_MS) await root.root.delete([key], { once: true });
}
