import pLimit from "p-limit";
import type { FileInfo } from "../contract/files.ts";
import { missing } from "../files/paths.ts";
import { batchesOf } from "../wire/batches.ts";
import { BATCHED_BYTES, isGeneral, noteSynced, type Pass, removeDirectories, takeStep, takeSteps } from "./pass.ts";
import type { Step } from "./plan.ts";
import { fileAt } from "./types.ts";

const BATCHES_AT_ONCE = 5;

async function place(
  pass: Pass,
  step: Step,
  file: FileInfo,
  content: Uint8Array | ReadableStream<Uint8Array>,
): Promise<void> {
  const { path, local, stored, executable } = step;
  const written = await pass.folder.write(path, content, { draft: pass.record.newDraft(), executable, scanned: local });
  const bucket = !!stored?.executable;
  // A bit that was changed here stays a change, to be pushed.
  const folder = executable === bucket ? written.executable : !written.executable;
  noteSynced(pass, path, written, file.version, { bucket, folder });
}

async function pullOne(pass: Pass, step: Step): Promise<void> {
  const file = await pass.files.read(step.path);
  if (!file) throw missing("file", step.path);
  await place(pass, step, file, file.body);
}

async function pullBatch(pass: Pass, batch: readonly Step[]): Promise<void> {
  pass.signal?.throwIfAborted();
  // The service's limits may be lower than ours, or a file may have grown.
  const files = await pass.files.readMany(batch.map(({ path }) => path)).catch((error: unknown) => {
    if (isGeneral(error)) throw error;
    return [];
  });
  for (const [index, step] of batch.entries()) {
    const file = files[index];
    if (file) await takeStep(pass, step, () => place(pass, step, file, file.content));
  }
  const rest = batch.filter((_, index) => !files[index]);
  await takeSteps(pass, rest, (step) => pullOne(pass, step));
}

/** Changes the folder. Deletes come first, since they may free a name, and the bucket has all that is to follow. */
export async function pull(pass: Pass, steps: readonly Step[]): Promise<void> {
  const { folder, record } = pass;
  const files = (...kinds: Step["kind"][]): Step[] =>
    steps.filter(({ isDirectory, kind }) => !isDirectory && kinds.includes(kind));
  await takeSteps(pass, files("deleted"), ({ path, local }) => folder.remove(path, local));
  await removeDirectories(pass, steps, (path) => folder.remove(path));
  const directories = steps.filter(({ isDirectory, kind }) => isDirectory && kind === "added");
  await takeSteps(pass, directories, ({ path }) => folder.makeDirectory(path));
  await takeSteps(pass, files("mode"), ({ path, local, executable }) => {
    const base = fileAt(record.tree, path);
    if (base && local) base.executable = { bucket: executable, folder: folder.setExecutable(path, local, executable) };
  });

  const sizeOf = ({ stored }: Step): number => stored?.size ?? 0;
  const downloads = files("added", "modified");
  const small = downloads.filter((step) => sizeOf(step) <= BATCHED_BYTES);
  const limit = pLimit(BATCHES_AT_ONCE);
  const outcomes = await Promise.allSettled(batchesOf(small, sizeOf).map((batch) => limit(pullBatch, pass, batch)));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  const large = downloads.filter((step) => sizeOf(step) > BATCHED_BYTES);
  await takeSteps(pass, large, (step) => pullOne(pass, step));
}
