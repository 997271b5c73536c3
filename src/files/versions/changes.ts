import type { Scope } from "../../bucket/scope.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { Changes, ChangesOptions, FileChange } from "../../contract/versions.ts";
import { isMarker } from "../../layout/keys.ts";
import { ABSENT, contentsKey, type Note } from "../../layout/version-keys.ts";
import { cursorsOf } from "../../wire/cursor.ts";
import type { KnownFile } from "../changes/memory.ts";
import { inParallel } from "../parallel.ts";
import { precedes } from "../paths.ts";
import { type DiffWork, diffWork, unifiedDiff } from "./diff.ts";
import {
  cancelsOut,
  endsOf,
  firstFound,
  listRuns,
  oldestIn,
  pathIn,
  type Run,
  refuseExpired,
  startingAs,
} from "./notes.ts";
import { isMode, modeKeyOf } from "./tracked-modes.ts";
import { fetchUpTo, SMALL_BYTES } from "./tracking.ts";

/** A file takes up to three calls. */
const FILES_PER_PAGE = 200;

/** A page ends once its diffs have this many characters. */
const PAGE_LENGTH = 4 * SMALL_BYTES;

/** So many files' contents are in memory at once. */
const FILES_AT_ONCE = 6;

/** Both sides of a run. One is missing if it is large, is not text, or has been erased. */
async function sidesOf(scope: Scope, run: Run): Promise<[Uint8Array?, Uint8Array?]> {
  const [{ size }, last] = [oldestIn(run), run[0]];
  if (size > SMALL_BYTES) return [];
  async function fetch(note: Note): Promise<[KnownFile, Note] | null> {
    const [file, release] = await fetchUpTo(scope, contentsKey(note), 2 * SMALL_BYTES, 4);
    release();
    return file && [file, note];
  }
  const [old, latest] = await Promise.all([
    firstFound(startingAs(oldestIn(run), run), fetch),
    run.length > 1 && last.after !== ABSENT ? firstFound(endsOf(run), fetch) : undefined,
  ]);
  const [file, note] = (run.length > 1 ? latest : old) ?? [];
  const text = file?.metadata?.text ? file.content?.subarray(note?.size) : undefined;
  return [old?.[0].content?.subarray(0, size), last.after === ABSENT ? new Uint8Array() : text];
}

async function changeIn(scope: Scope, run: Run, work?: DiffWork): Promise<FileChange | undefined> {
  const [first, last] = [oldestIn(run), run[0]];
  const [path, [before, after] = []] = await Promise.all([
    pathIn(scope.bucket, first),
    work && !isMode(first.file) ? sidesOf(scope, run) : undefined,
  ]);
  if (path === undefined) return undefined;
  const kind = first.before === ABSENT ? "added" : last.after === ABSENT ? "deleted" : "modified";
  const diff =
    work && before && after && !isMarker(path) ? unifiedDiff({ path, kind }, before, after, work) : undefined;
  return { path, kind, ...(diff !== undefined && { diff }) };
}

/** One page of a label's changes, in the order of their paths. */
export async function listChanges(scope: Scope, label: string, options: ChangesOptions): Promise<Changes> {
  checkInteger("limit", options.limit, 1);
  const cursors = cursorsOf([scope.prefix, "changes", label], { after: "" });
  const limit = Math.min(options.limit ?? FILES_PER_PAGE, FILES_PER_PAGE);
  const [listed, hasMore] = await listRuns(scope.bucket, label, cursors.parse(options.cursor).after, limit);
  // A file's bit has an entry only where nothing else of the file changed.
  const runs = listed
    .filter((run) => !cancelsOut(run))
    .filter(([{ file }], index, all) => file !== modeKeyOf(all[index - 1]?.[0].file ?? ""));
  const work = options.diff === false ? undefined : diffWork();
  const changes: FileChange[] = [];
  let [done, length] = [0, 0];
  while (done < runs.length && length < PAGE_LENGTH && !work?.isSpent) {
    const some = runs.slice(done, work ? done + FILES_AT_ONCE : undefined);
    const found = (await inParallel(some, (run) => changeIn(scope, run, work))).flatMap((change) => change ?? []);
    changes.push(...found);
    length += found.reduce((sum, { diff = "" }) => sum + diff.length, 0);
    done += some.length;
  }
  await refuseExpired(scope.bucket, label);
  const last = done < runs.length ? runs[done - 1] : hasMore ? listed.at(-1) : undefined;
  changes.sort((a, b) => (precedes(a.path, b.path) ? -1 : 1));
  return { changes, ...cursors.at(last && { after: modeKeyOf(last[0].file) }) };
}
