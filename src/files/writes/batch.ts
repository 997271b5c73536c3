import type { ObjectHead } from "../../bucket/bucket.ts";
import type { NextStep, Scope } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import { bytesToStore } from "../../contract/file-rules.ts";
import type { FileToWrite, Workspace, WrittenFile } from "../../contract/files.ts";
import { checkLimit, type Limits } from "../../contract/limits.ts";
import { parseFilePath } from "../../contract/paths.ts";
import { keyOf } from "../../layout/keys.ts";
import { accept, holdFor } from "../accept.ts";
import { readPackedPaths } from "../bulk.ts";
import { together } from "../changes/change.ts";
import { fileIn, withoutClaims } from "../changes/claims.ts";
import { refuseClashes } from "../clash.ts";
import { checkCondition, isConditional } from "../condition.ts";
import { chooseContentType } from "../content-type.ts";
import { inParallel } from "../parallel.ts";
import { fileInfoOf } from "../read.ts";
import { fillPack } from "../search/fill.ts";
import type { Packed } from "../search/shards.ts";
import { listNotesAhead, sharingNotes } from "../versions/tracking.ts";
import { bodyFor, type FileWrite, partlyDone, putFile, seenIn } from "./put.ts";

function checkBatch(limits: Limits, batch: readonly unknown[]): void {
  if (!Array.isArray(batch)) throw new HaversackError("invalid_request", "Give the batch as an array.");
  checkLimit(limits, "batchFiles", batch.length, "The number of files in the batch");
}

/** Adds up a batch's files, and refuses the one that takes it over the limit. */
function weigher(limits: Limits): (path: string, size: number) => void {
  let bytes = 0;
  return (path, size) => {
    bytes += size;
    checkLimit(limits, "batchBytes", bytes, "The batch");
    checkLimit(limits, "fileBytes", size, `"${path}"`);
  };
}

/** Everything is checked before anything is stored. The PUTs themselves are separate, so an outage may leave some. */
export async function writeMany(given: Scope, files: readonly FileToWrite[]): Promise<WrittenFile[]> {
  const scope = sharingNotes(given);
  const { fence, runtime } = scope;
  checkBatch(runtime.limits, files);
  const weigh = weigher(runtime.limits);
  const paths = new Set<string>();
  const inHand: Omit<Packed, "etag">[] = [];
  const writes = files.map(({ content, ...file }) => {
    const path = parseFilePath(file.path);
    if (paths.has(path)) throw new HaversackError("invalid_request", `"${path}" is in the batch twice.`, { path });
    paths.add(path);
    const body = bytesToStore(content);
    weigh(path, body.length);
    const { ifAbsent, ifVersion } = file;
    const contentType = chooseContentType(path, file.contentType);
    inHand.push({ path, content: body, contentType });
    return { path, ifAbsent, ifVersion, content: bodyFor(scope, path, body, contentType) };
  });
  async function readCurrent(): Promise<(FileWrite & { seen: ObjectHead | null })[]> {
    const [found] = await Promise.all([refuseClashes(scope, [...paths]), listNotesAhead(scope)]);
    return inParallel(writes, async (write) => ({ ...write, seen: await seenIn(scope, found.get(keyOf(write.path))) }));
  }
  const stored = await fence.write(readCurrent, (planned): NextStep<WrittenFile[]> => {
    for (const write of planned) checkCondition(write.path, write, fileIn(write.seen));
    if (planned.length === 0) return { answer: [] };
    return together(scope, (inner) => {
      const written = inParallel(planned, (write) => putFile(inner, write));
      return planned.some(isConditional) ? written.catch(partlyDone("Some of the files may be stored.")) : written;
    });
  });
  fillPack(
    scope,
    inHand.map((file, index) => ({ ...file, etag: stored[index]?.version ?? "" })),
  );
  return stored;
}

export async function readMany(scope: Scope, inputs: readonly string[]): ReturnType<Workspace["readMany"]> {
  const shown = withoutClaims(scope);
  const { bucket, runtime } = shown;
  checkBatch(runtime.limits, inputs);
  const paths = inputs.map(parseFilePath);
  const weigh = weigher(runtime.limits);
  const packed = await readPackedPaths(shown, paths);
  const fetched: Packed[] = [];
  const files = await inParallel(paths, async (path) => {
    const copy = packed.get(keyOf(path));
    if (copy) {
      weigh(path, copy.size);
      return { ...fileInfoOf(copy), content: copy.content };
    }
    const object = await bucket.get(keyOf(path));
    if (!object) return null;
    await accept(object, () => weigh(path, object.size));
    await holdFor(scope, object, 2);
    const content = await object.bytes();
    fetched.push({ path, etag: object.etag, contentType: object.contentType, content });
    return { ...fileInfoOf(object), content };
  });
  fillPack(scope, fetched);
  return files;
}
