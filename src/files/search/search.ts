import type { Step } from "../../bucket/budget.ts";
import type { Scope } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { SearchQuery, SearchResults } from "../../contract/files.ts";
import { checkInteger } from "../../contract/limits.ts";
import { parsePath } from "../../contract/paths.ts";
import { keyOf } from "../../layout/keys.ts";
import { cursorsOf } from "../../wire/cursor.ts";
import { firstIn } from "../clash.ts";
import { afterAnswer, inParallel } from "../parallel.ts";
import { directoryPrefix, faultInName, missing } from "../paths.ts";
import { compileGlob } from "./glob.ts";
import { Matches } from "./matches.ts";
import type { PackWindow } from "./pack.ts";
import { compilePattern } from "./pattern.ts";
import { type ListedFile, walk } from "./walk.ts";

const MAX_RESULTS = 1000;
const MAX_CONTEXT = 100;

/** What one call spends. Nothing else is under way at its end, so it may take more calls than a step. */
export const SEARCH_CALLS = 800;
const BYTES_PER_CALL = 32 * 1024 * 1024;

/** What is fetched ahead of the matcher, and so held in memory at once. */
const FILES_AT_ONCE = 96;
const BYTES_AT_ONCE = 8 * 1024 * 1024;

/** After which path a search goes on and, if it stopped inside the next file, that file and line. */
type SearchPosition = { after: string; file: string; line: number };

const START: SearchPosition = { after: "", file: "", line: 1 };

interface FileScan {
  scope: Step<Scope>;
  matches: Matches;
  /** Moves on as files are searched. */
  position: SearchPosition;
  bytesFetched: number;
  /** Gives back the memory of the files last fetched. */
  release?: () => void;
}

function reasonToSkip({ scope }: FileScan, { path, size }: ListedFile): string | undefined {
  const { textBytes } = scope.runtime.limits;
  return size > textBytes ? `It is over the limit textBytes: ${size} > ${textBytes}.` : faultInName(path);
}

const isSpent = ({ scope, bytesFetched }: FileScan): boolean =>
  scope.budget.callsMade >= SEARCH_CALLS || bytesFetched >= BYTES_PER_CALL;

/** The file at `from` and the next few that the pack lacks, fetched together. A file that has gone has no content. */
async function fetchAhead(
  scan: FileScan,
  files: ListedFile[],
  from: number,
  pack?: PackWindow,
): Promise<Map<string, Uint8Array | undefined>> {
  const { bucket, budget, runtime } = scan.scope;
  const most = Math.min(FILES_AT_ONCE, budget.affords(1));
  const batch: ListedFile[] = [];
  let bytes = 0;
  for (const file of files.slice(from)) {
    if (pack?.get(file.path, file.etag) || reasonToSkip(scan, file)) continue;
    bytes += file.size;
    if (batch.length > 0 && (bytes > BYTES_AT_ONCE || batch.length === most || isSpent(scan))) break;
    batch.push(file);
    scan.bytesFetched += file.size;
  }
  scan.release?.();
  // The matcher works on one file at a time, in several copies.
  const sizes = batch.map(({ size }) => size);
  scan.release = await runtime.hold(sizes.reduce((sum, size) => sum + size, 0) + 4 * Math.max(0, ...sizes));
  const contents = await inParallel(batch, async ({ path, modifiedAt }): Promise<[string, Uint8Array | undefined]> => {
    const object = await bucket.get(keyOf(path));
    if (!object) return [path, undefined];
    if (object.size > runtime.limits.textBytes) {
      scan.matches.skip(path, "It grew over the limit textBytes during the search.");
      await object.stream().cancel();
      return [path, undefined];
    }
    const content = await object.bytes();
    pack?.add({ path, etag: object.etag, content, contentType: object.contentType, modifiedAt });
    return [path, content];
  });
  return new Map(contents);
}

/** Searches files in order. False if the page or the call's allowance ran out first. */
async function scanFiles(scan: FileScan, files: ListedFile[], pack?: PackWindow): Promise<boolean> {
  let ahead = new Map<string, Uint8Array | undefined>();
  for (const [index, file] of files.entries()) {
    const { path } = file;
    const { matches, position } = scan;
    if (matches.isFull) return false;
    const reason = reasonToSkip(scan, file);
    if (reason) matches.skip(path, reason);
    const packed = pack?.get(path, file.etag);
    if (!reason && !packed && !ahead.has(path)) {
      if (isSpent(scan)) return false;
      ahead = await fetchAhead(scan, files, index, pack);
    }
    const content = reason ? undefined : (packed ?? ahead.get(path));
    const line = content && (await matches.add(path, content, position.file === path ? position.line : 1));
    scan.position = line ? { after: position.after, file: path, line } : { ...START, after: path };
    if (line) return false;
  }
  return true;
}

function startMatches(scope: Scope, query: SearchQuery): Matches {
  const { limit = MAX_RESULTS, context = 0 } = query;
  checkInteger("limit", limit, 1);
  checkInteger("context", context);
  if (context > MAX_CONTEXT) throw new HaversackError("invalid_request", `context is at most ${MAX_CONTEXT} lines.`);
  return new Matches(compilePattern(query, scope.runtime.limits), Math.min(limit, MAX_RESULTS), context, scope.runtime);
}

export async function search(scope: Step<Scope>, query: SearchQuery): Promise<SearchResults> {
  const { bucket, runtime } = scope;
  const path = parsePath(query.path ?? "");
  const prefix = directoryPrefix(path);
  const terms = [query.pattern, !!query.literal, !!query.caseSensitive, path, query.glob || ""];
  const { globSyntax = "default", recursive = true } = query;
  if (globSyntax !== "default" || !recursive) terms.push(globSyntax, recursive);
  const cursors = cursorsOf([scope.prefix, "search", ...terms], START);
  const scan = { scope, matches: startMatches(scope, query), position: cursors.parse(query.cursor), bytesFetched: 0 };
  const glob = compileGlob(query.glob, runtime.limits, globSyntax);
  const wanted = (each: string): boolean =>
    (recursive || !each.includes("/", prefix.length)) && glob(each.slice(prefix.length));
  const cut = (position: Partial<SearchPosition> = scan.position): SearchResults =>
    scan.matches.page(cursors.at(position).cursor);
  const { after } = scan.position;

  const stretches = walk(scope, prefix, after, wanted);
  let [file, { value: stretch }] = await Promise.all([path ? bucket.head(keyOf(path)) : null, stretches.next()]);
  if (file) return (await scanFiles(scan, [{ ...file, path }])) ? scan.matches.page() : cut();
  const seemsMissing = path && query.cursor === undefined && stretch.files.length === 0;
  if (seemsMissing && (await firstIn(bucket, path, 1)).length === 0) throw missing("file or directory", path);

  let saving: Promise<unknown> | undefined;
  for (; ; { value: stretch } = await stretches.next()) {
    const { files, pack, ending } = stretch;
    const searched = files.filter((each) => wanted(each.path));
    const finished = await scanFiles(scan, searched, pack);
    if (!finished || ending) afterAnswer(runtime, pack.save);
    if (!finished) return cut();
    if (ending) return ending.kind === "done" ? scan.matches.page() : cut({ after: ending.upTo });
    // One stretch is saved while the next is searched, and no more pile up in memory.
    await saving;
    saving = pack.save().catch(() => {});
    runtime.defer(saving);
  }
}
