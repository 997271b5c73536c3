import { base64url } from "jose";
import { abilitiesOf } from "../../bucket/abilities.ts";
import { BucketFault, type ListPage, OVERWRITE } from "../../bucket/bucket.ts";
import type { Scope } from "../../bucket/scope.ts";
import { toBytes } from "../../contract/bytes.ts";
import { HaversackError } from "../../contract/errors.ts";
import { isMarker, keyOf } from "../../layout/keys.ts";
import { contentsKey, contentsOf, type Note, noteKey, notesOf, parseVersionKey } from "../../layout/version-keys.ts";
import { concat } from "../../wire/streams.ts";
import type { KnownFile } from "../changes/memory.ts";
import { contentTypeOf } from "../content-type.ts";
import { digestOfLabel, fileKeyOf } from "./digests.ts";
import { originOf, stateOf } from "./state.ts";
import { fetchUpTo, SMALL_BYTES, type Tracking, trackingOf } from "./tracking.ts";

/** A change that is about to be made. */
export interface Intent {
  path: string;
  /** What it replaces, as the writer saw it. */
  base: KnownFile | null;
  /** The state that it leads to. */
  after: string;
  /** The new content, for a diff. */
  text?: Uint8Array;
}

/** A change that did not happen leaves nothing. */
export async function withdraw({ bucket }: Scope, notes: readonly Note[]): Promise<void> {
  if (notes.length > 0) await bucket.delete(notes.flatMap((note) => [noteKey(note), contentsKey(note)]));
}

/** Later than any time that this instance has given out for the workspace, and than `newest`. */
function nextTime({ bucket, runtime }: Scope, newest = 0): number {
  const times = runtime.cache.section<number>("version time");
  const time = Math.max(Math.floor(runtime.clock.now()) * 1000, (times.get(bucket.identity) ?? 0) + 1, newest + 1);
  times.set(bucket.identity, time);
  return time;
}

/** The file that a change replaces, with its attributes and any small content. Null if it is no longer there. */
async function fetchBase(scope: Scope, tracking: Tracking, path: string, base: KnownFile): Promise<Fetched> {
  const atHand = base.content || isMarker(path) ? base : await tracking.ahead?.get(path);
  if (atHand?.etag === base.etag) return [atHand, () => {}];
  const [file, release]: Fetched =
    base.size > SMALL_BYTES
      ? [await scope.bucket.head(base.key), () => {}]
      : await fetchUpTo(scope, base.key, SMALL_BYTES, 2);
  return [file?.etag === base.etag ? file : null, release];
}

type Fetched = Awaited<ReturnType<typeof fetchUpTo>>;

/** Stores what is replaced, followed by the new text. False if a large file has changed meanwhile. */
async function putContents(scope: Scope, label: string, note: Note, { path, base, text }: Intent): Promise<boolean> {
  const { bucket } = scope;
  const key = contentsKey(note);
  const hasText = text !== undefined && note.size <= SMALL_BYTES;
  const metadata = {
    ...(base && { origin: originOf(base) }),
    label: base64url.encode(label),
    ...(hasText && { text: "1" }),
  };
  const attributes = { contentType: base?.contentType ?? contentTypeOf(path), metadata };
  if (!base || base.content || isMarker(path)) {
    const old = base?.content ?? new Uint8Array();
    return !!(await bucket.put(key, hasText ? concat([old, text]) : old, OVERWRITE, attributes));
  }
  const { copy, copyIfSource } = await abilitiesOf(bucket);
  if (copy && copyIfSource)
    return !!(await bucket.copy?.(base.key, key, OVERWRITE, { sourceEtag: base.etag, attributes }));
  const object = await bucket.get(keyOf(path));
  if (object?.etag === base.etag)
    return !!(await bucket.put(key, { stream: object.stream(), size: object.size }, OVERWRITE, attributes));
  await object?.stream().cancel();
  return false;
}

const newestIn = ({ objects }: ListPage, prefix: string, own: string): number =>
  parseVersionKey(objects.find(({ key }) => key.startsWith(prefix) && key !== own)?.key ?? "")?.time ?? 0;

/** When the label's newest other change to the file was noted. */
async function newestOfLabel(scope: Scope, note: Note): Promise<number> {
  const prefix = `${notesOf(note.label)}${note.file}.`;
  const shared = await trackingOf(scope)?.listNotes?.();
  const page = shared && shared.next === undefined ? shared : await scope.bucket.list({ prefix, limit: 2 });
  return newestIn(page, prefix, noteKey(note));
}

/** When the newest other change to the file was noted. A delete that is not tracked leaves only the labels' notes. */
async function newestBeside(scope: Scope, note: Note, { base }: Intent): Promise<number> {
  const prefix = contentsOf(note.file);
  const [contents, ofLabel] = await Promise.all([
    scope.bucket.list({ prefix, limit: 2 }),
    base?.metadata?.noted ? 0 : newestOfLabel(scope, note),
  ]);
  return Math.max(newestIn(contents, prefix, contentsKey(note)), ofLabel);
}

/** One wave. If it `lists`, it is made again under a later time where a clock that is ahead dated the last change. */
async function store(scope: Scope, label: string, note: Note, intent: Intent, lists: boolean): Promise<Note | "stale"> {
  const wave = [
    putContents(scope, label, note, intent),
    lists ? newestBeside(scope, note, intent) : 0,
    scope.bucket.put(noteKey(note), toBytes(intent.path), OVERWRITE),
  ] as const;
  await Promise.allSettled(wave);
  const [isKept, newest] = await Promise.all(wave).catch(async (cause: unknown) => {
    await withdraw(scope, [note]).catch(() => {});
    throw cause;
  });
  // safeguard: notes-in-order
  if (isKept && newest < note.time) return note;
  await withdraw(scope, [note]);
  return isKept ? store(scope, label, { ...note, time: nextTime(scope, newest) }, intent, false) : "stale";
}

/** Whatever became of a call that failed here, the change itself has not been sent. */
function unkept(path: string): (cause: unknown) => never {
  return (cause) => {
    if (!(cause instanceof BucketFault)) throw cause;
    const message = `"${path}" was not changed, since its version could not be kept: ${cause.message}`;
    throw new HaversackError("unavailable", message, { ...cause.fields, path }, { cause });
  };
}

/** Notes a change whose base is at hand, under the key `file`. */
export async function noteChange(
  scope: Scope,
  { label, onChange, isUndoing, listNotes }: Tracking,
  intent: Intent,
  from: Pick<Note, "file" | "before">,
): Promise<Note | "stale"> {
  const { path, base, after } = intent;
  const { clock } = scope.runtime;
  onChange?.();
  const size = base && !isMarker(path) ? base.size : 0;
  // A file says when its last change was noted. Where there is none, or it was made anew untracked, only a listing can.
  const noted = Number(base?.metadata?.noted) || 0;
  const lists = noted === 0 || isMarker(path) || isUndoing === true;
  const undated = { ...from, after, size, time: 0, nonce: clock.nonce(), label: digestOfLabel(label) };
  // A creation that is dated too early, and then cut off, would have an undo take "no file" for the label's start.
  const asksFirst = !base && listNotes !== undefined && !isUndoing && !isMarker(path);
  const newest = asksFirst ? await newestOfLabel(scope, undated).catch(unkept(path)) : noted;
  // safeguard: notes-follow-file
  const time = nextTime(scope, newest);
  return store(scope, label, { ...undated, time }, intent, lists).catch(unkept(path));
}

/**
 * Keeps what a change will replace, and notes the change. "stale" means that the file is no longer what the writer saw.
 * Nothing is noted for a change that leaves the file as it is.
 */
export async function keep(scope: Scope, tracking: Tracking, intent: Intent): Promise<Note | "stale" | undefined> {
  const { path, base: seen } = intent;
  const [base = null, release] = seen ? await fetchBase(scope, tracking, path, seen).catch(unkept(path)) : [];
  try {
    if (seen && !base) return "stale";
    const before = stateOf(path, base);
    if (before === intent.after) return undefined;
    return await noteChange(scope, tracking, { ...intent, base }, { file: fileKeyOf(path), before });
  } finally {
    release?.();
  }
}
