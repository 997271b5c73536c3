import type { ListPage } from "../../bucket/bucket.ts";
import type { Folder, Scope } from "../../bucket/scope.ts";
import { keyOf } from "../../layout/keys.ts";
import { notesOf } from "../../layout/version-keys.ts";
import { holdFor } from "../accept.ts";
import { fileIn } from "../changes/claims.ts";
import type { KnownFile } from "../changes/memory.ts";
import { digestOfLabel, fileKeyOf } from "./digests.ts";

/** What is this small is read whole, and shown in diffs. */
export const SMALL_BYTES = 1024 * 1024;

/** A call on more paths than this takes many round trips anyway. */
const MOST_AHEAD = 16;

const FEW_NOTES = 20;

/** The label under which a scope's changes are noted. */
export interface Tracking {
  readonly label: string;
  /** Called before a change is noted. */
  onChange?(): void;
  /** An undo's notes must follow even those of changes that never landed, since a redo goes by the last. */
  readonly isUndoing?: boolean;
  /** The first page of the label's notes on the call's files. */
  listNotes?(): Promise<ListPage>;
  /** The files that the call is about to replace. */
  readonly ahead?: ReadonlyMap<string, Promise<KnownFile | null>>;
}

export const tracked = <T extends Scope>(scope: T, tracking: Tracking): T => ({ ...scope, tracking });

export const trackingOf = (scope: Scope): Tracking | undefined => (scope as { tracking?: Tracking }).tracking;

/** How many more calls each change costs in this scope: the read, the note, the contents, and two looks at their order. */
export const callsToKeep = (scope: Scope): number => (trackingOf(scope) ? 5 : 0);

/** A file with its content, if that is no longer than `most`. Call `release` when done with it. */
export async function fetchUpTo(
  folder: Folder,
  key: string,
  most: number,
  copies = 1,
): Promise<[KnownFile | null, release: () => void]> {
  const object = await folder.bucket.get(key);
  if (!object) return [null, () => {}];
  const { bytes, stream, ...head } = object;
  if (object.size > most) {
    await stream().cancel();
    return [head, () => {}];
  }
  const release = await holdFor(folder, object, copies);
  return [{ ...head, content: await bytes() }, release];
}

/** Starts to fetch what a tracked call will replace, so that keeping it adds one round trip and not two. */
export function lookingAhead<T extends Scope>(scope: T, paths: readonly string[]): T {
  const tracking = trackingOf(scope);
  if (!tracking || paths.length > MOST_AHEAD) return scope;
  const fetch = (path: string): Promise<KnownFile | null> =>
    fetchUpTo(scope, keyOf(path), SMALL_BYTES).then(
      ([file]) => fileIn(file),
      () => null,
    );
  return tracked(scope, { ...tracking, ahead: new Map(paths.filter(Boolean).map((path) => [path, fetch(path)])) });
}

/** Lists the label's notes at most once for a call: all of them, or those on its one path. */
export function sharingNotes<T extends Scope>(scope: T, path?: string): T {
  const tracking = trackingOf(scope);
  if (!tracking || tracking.listNotes) return scope;
  const all = notesOf(digestOfLabel(tracking.label));
  const request = path === undefined ? { prefix: all } : { prefix: `${all}${fileKeyOf(path)}.`, limit: FEW_NOTES };
  let listing: Promise<ListPage> | undefined;
  function listNotes(): Promise<ListPage> {
    listing ??= scope.bucket.list(request);
    return listing;
  }
  return tracked(scope, { ...tracking, listNotes });
}

/** Starts that listing in a call's first wave, where it costs no round trip. */
export const listNotesAhead = (scope: Scope): Promise<ListPage> | undefined => trackingOf(scope)?.listNotes?.();
