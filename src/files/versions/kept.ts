import { base64url } from "jose";
import type { StoredObject } from "../../bucket/bucket.ts";
import { resolveRange } from "../../bucket/rules.ts";
import type { Scope } from "../../bucket/scope.ts";
import { toText } from "../../contract/bytes.ts";
import type { PageOptions } from "../../contract/calls.ts";
import { checkRange } from "../../contract/file-rules.ts";
import type { ByteRange, FileContent } from "../../contract/files.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { FileVersion, FileVersions } from "../../contract/versions.ts";
import { ABSENT, contentsKey, contentsOf, type Note, parseVersionKey } from "../../layout/version-keys.ts";
import { cursorsOf } from "../../wire/cursor.ts";
import { contentTypeOf } from "../content-type.ts";
import { timeOf } from "../list.ts";
import { inParallel } from "../parallel.ts";
import { fileKeyOf } from "./digests.ts";
import { notesIn } from "./notes.ts";

const KEPT = "kept-";
const [USUAL_PAGE, LARGEST_PAGE] = [100, 500];

/** Whether a version names what a tracked change replaced, rather than a file as it is. */
export const isKeptVersion = (version: string | undefined): version is string => version?.startsWith(KEPT) === true;

const versionOf = (note: Note): string => KEPT + contentsKey(note).slice(contentsOf(note.file).length);

/** What a change replaced, or a range of it. Null if it has been erased. */
export async function openKept({ bucket }: Scope, note: Note, range?: ByteRange): Promise<StoredObject | null> {
  const { size } = note;
  const part = range && resolveRange(range, size);
  if (size > 0) {
    const object = await bucket.get(contentsKey(note), part ?? { offset: 0, length: size });
    return object && { ...object, size, range: part };
  }
  const head = await bucket.head(contentsKey(note));
  return head && { ...head, size, stream: () => new Blob().stream(), bytes: async () => new Uint8Array() };
}

export async function listVersions(scope: Scope, path: string, options: PageOptions): Promise<FileVersions> {
  const { bucket } = scope;
  checkInteger("limit", options.limit, 1);
  const cursors = cursorsOf([scope.prefix, "versions", path], { after: "" });
  const { after } = cursors.parse(options.cursor);
  const prefix = contentsOf(fileKeyOf(path));
  const limit = Math.min(options.limit ?? USUAL_PAGE, LARGEST_PAGE);
  const page = await bucket.list({ prefix, after: after ? prefix + after : undefined });
  const all = notesIn(page.objects).filter(({ before }) => before !== ABSENT);
  const notes = all.slice(0, limit);
  const versions = await inParallel(notes, async (note): Promise<FileVersion[]> => {
    const head = await bucket.head(contentsKey(note));
    if (!head) return [];
    const label = toText(base64url.decode(head.metadata?.label ?? ""));
    const { contentType = contentTypeOf(path) } = head;
    return [{ version: versionOf(note), size: note.size, contentType, label, replacedAt: timeOf(note.time / 1000) }];
  });
  const last = notes.at(-1);
  const next = last && all.length > limit ? contentsKey(last) : page.next;
  return { versions: versions.flat(), ...cursors.at(next !== undefined && { after: next.slice(prefix.length) }) };
}

/** An earlier version, as `read` gives a file. Its time is when it was replaced. */
export async function readVersion(
  scope: Scope,
  path: string,
  version: string,
  range?: ByteRange,
): Promise<FileContent | null> {
  if (range) checkRange(range);
  const note = parseVersionKey(contentsOf(fileKeyOf(path)) + version.slice(KEPT.length));
  const object = note && note.before !== ABSENT ? await openKept(scope, note, range) : null;
  if (!note || !object) return null;
  let body: ReadableStream<Uint8Array> | undefined;
  return {
    ...{ path, size: object.size, version, modifiedAt: timeOf(note.time / 1000), range: object.range },
    contentType: object.contentType ?? contentTypeOf(path),
    get body() {
      body ??= object.stream();
      return body;
    },
    bytes: () => object.bytes(),
    text: async () => toText(await object.bytes()),
  };
}
