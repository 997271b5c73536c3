import type { NextStep, Scope } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import { bytesToStore } from "../../contract/file-rules.ts";
import type { FileToWrite, Workspace, WrittenFile } from "../../contract/files.ts";
import { checkLimit, type Limits } from "../../contract/limits.ts";
import { parseFilePath } from "../../contract/paths.ts";
import { keyOf } from "../../layout/keys.ts";
import { refuseClashes } from "../clash.ts";
import { chooseContentType } from "../content-type.ts";
import { inParallel } from "../parallel.ts";
import { accept, fileInfoOf } from "../read.ts";
import { checkCondition, isConditional, partlyDone, putFile } from "./put.ts";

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
export async function writeMany(scope: Scope, files: readonly FileToWrite[]): Promise<WrittenFile[]> {
  const { bucket, fence, runtime } = scope;
  checkBatch(runtime.limits, files);
  const weigh = weigher(runtime.limits);
  const paths = new Set<string>();
  const writes = files.map(({ content, ...file }) => {
    const path = parseFilePath(file.path);
    if (paths.has(path)) throw new HaversackError("invalid_request", `"${path}" is in the batch twice.`, { path });
    paths.add(path);
    const body = bytesToStore(content);
    weigh(path, body.length);
    return { ...file, path, body, contentType: chooseContentType(path, file.contentType), id: runtime.clock.nonce() };
  });
  return fence.write(
    () => refuseClashes(bucket, [...paths]),
    (found): NextStep<WrittenFile[]> => {
      for (const write of writes) checkCondition(write.path, write, found.get(keyOf(write.path)) ?? null);
      const putAll = (): Promise<WrittenFile[]> =>
        inParallel(writes, (write) => putFile(scope, write, found.get(keyOf(write.path)) ?? null));
      if (writes.length === 0) return { answer: [] };
      if (!writes.some(isConditional)) return { send: putAll };
      return { send: () => putAll().catch(partlyDone("Some of the files may be stored.")) };
    },
  );
}

export async function readMany(scope: Scope, paths: readonly string[]): ReturnType<Workspace["readMany"]> {
  const { bucket, runtime } = scope;
  checkBatch(runtime.limits, paths);
  const weigh = weigher(runtime.limits);
  return inParallel(paths.map(parseFilePath), async (path) => {
    const object = await bucket.get(keyOf(path));
    if (!object) return null;
    await accept(object, () => weigh(path, object.size));
    return { ...fileInfoOf(object), content: await object.bytes() };
  });
}
