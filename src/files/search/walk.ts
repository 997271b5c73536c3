import type { ObjectInfo } from "../../bucket/bucket.ts";
import type { Step } from "../../bucket/budget.ts";
import type { Folder } from "../../bucket/scope.ts";
import { isMarker, keyOf, pathOf } from "../../layout/keys.ts";
import { precedes } from "../paths.ts";
import { afterFills } from "./fill.ts";
import { loadWindow, type PackWindow, SHARDS_AT_ONCE } from "./pack.ts";
import { listShards, type Shard } from "./shards.ts";

const ROUNDS_PER_CALL = 12;

export type ListedFile = Omit<ObjectInfo, "key"> & { path: string };

/** A run of files in order, with the part of the pack that covers it. */
export interface Stretch {
  files: ListedFile[];
  pack: PackWindow;
  /** `done`: no file follows. `spent`: more may, but this call has read all that it can; `upTo` is how far. */
  ending?: { kind: "done" } | { kind: "spent"; upTo: string };
}

/** The shards that may hold paths that start with `prefix`, from those that follow its start. */
function within(shards: Shard[], prefix: string): Shard[] {
  const beyond = shards.findIndex(({ last }) => !last.startsWith(prefix));
  return beyond < 0 ? shards : shards.slice(0, beyond + 1);
}

/**
 * The files whose paths start with `prefix` and follow `after`, a few shards at a time, so that memory does not grow
 * with the workspace. The listing decides: what the pack holds of a changed or deleted file is dropped from it.
 */
export async function* walk(
  folder: Step<Folder>,
  prefix: string,
  after: string,
  wanted: (path: string) => boolean,
): AsyncGenerator<Stretch, Stretch> {
  const { bucket, budget, runtime } = folder;
  let listed: ListedFile[] = [];
  let next: string | undefined = after;

  async function listMore(from: string): Promise<void> {
    const page = await bucket.list({ prefix: keyOf(prefix), after: from ? keyOf(from) : undefined });
    for (const { key, ...file } of page.objects) if (!isMarker(key)) listed.push({ ...file, path: pathOf(key) });
    next = page.next && pathOf(page.next);
  }

  /** Lists up to `last`. Past the pack's end, one page of files to fetch is more than a call can use. */
  async function listThrough(last: string, isFinal: boolean): Promise<void> {
    const hasEnough = (): boolean =>
      !isFinal || listed.filter(({ path }) => precedes(last, path) && wanted(path)).length >= 1000;
    while (next !== undefined && !budget.isSpent && (precedes(next, last) || !hasEnough())) await listMore(next);
  }

  await afterFills(folder);
  const [allShards] = await Promise.all([listShards(bucket, after || prefix), listMore(after)]);
  const shards = within(allShards, prefix);
  let release = (): void => {};
  for (let start = after, round = 1; ; round++) {
    const window = shards.splice(0, SHARDS_AT_ONCE);
    const last = window.at(-1)?.last ?? start;
    const isFinal = shards.length === 0;
    release();
    release = await runtime.hold(window.reduce((bytes, { size }) => bytes + size, 0));
    const [pack] = await Promise.all([loadWindow(bucket, window), listThrough(last, isFinal)]);
    const files = isFinal ? listed : listed.filter(({ path }) => !precedes(last, path));
    listed = listed.slice(files.length);

    const upTo: string | undefined = next;
    const etags = new Map(files.map(({ path, etag }) => [path, etag]));
    const isListed = (path: string): boolean =>
      path.startsWith(prefix) && precedes(start, path) && (upTo === undefined || !precedes(upTo, path));
    pack.drop(({ path, etag }) => etags.get(path) !== etag && isListed(path));

    if (upTo === undefined && isFinal) return { files, pack, ending: { kind: "done" } };
    const isCut = upTo !== undefined && (isFinal || precedes(upTo, last));
    if (isCut || round === ROUNDS_PER_CALL)
      return { files, pack, ending: { kind: "spent", upTo: isCut ? upTo : last } };
    yield { files, pack };
    start = last;
  }
}
