import type { Precondition } from "../contract/calls.ts";
import type { WrittenFile } from "../contract/files.ts";
import { inParallel } from "../files/parallel.ts";
import { batchesOf } from "../wire/batches.ts";
import { gather, streamFrom } from "../wire/streams.ts";
import { BATCHED_BYTES, isGeneral, noteSynced, type Pass, removeDirectories, takeStep, takeSteps } from "./pass.ts";
import type { Step } from "./plan.ts";
import { isWithin } from "./survey.ts";
import { fileAt, type LocalFile } from "./types.ts";

const localOf = (step: Step): LocalFile => step.local as LocalFile;

const conditionOf = ({ stored }: Step): Precondition => (stored ? { ifVersion: stored.version } : { ifAbsent: true });

export async function upload({ files, folder, signal }: Pass, step: Step, to = step.path): Promise<WrittenFile> {
  const { size } = localOf(step);
  const pieces = folder.read(step.path, localOf(step));
  const content = size > BATCHED_BYTES ? streamFrom(pieces) : await gather(pieces);
  return files.write(to, content, { ...conditionOf(step), size, signal });
}

async function pushBit(pass: Pass, step: Step): Promise<void> {
  const { path, executable } = step;
  await pass.files.setExecutable(path, executable);
  const base = fileAt(pass.record.tree, path);
  if (base) base.executable = { bucket: executable, folder: localOf(step).executable };
}

async function noteUploaded(pass: Pass, step: Step, { version }: WrittenFile): Promise<void> {
  const [local, bucket] = [localOf(step), !!step.stored?.executable];
  const before = step.stored && fileAt(pass.record.tree, step.path)?.executable;
  // Until the bit has been carried, the record shows it as changed on the side that changed it.
  const unsettled = before ?? { bucket: false, folder: false };
  noteSynced(pass, step.path, local, version, local.executable === bucket ? { bucket, folder: bucket } : unsettled);
  if (step.executable !== bucket) await pushBit(pass, step);
}

async function pushBatch(pass: Pass, batch: readonly Step[]): Promise<void> {
  pass.signal?.throwIfAborted();
  async function together(): Promise<WrittenFile[]> {
    const files = await inParallel(batch, async (step) => ({
      ...conditionOf(step),
      path: step.path,
      content: await gather(pass.folder.read(step.path, localOf(step))),
    }));
    return pass.files.writeMany(files);
  }
  // One file that is refused must not keep the others back.
  const written = await (batch.length > 1 ? together() : Promise.resolve([])).catch((error: unknown) => {
    if (isGeneral(error)) throw error;
    return [];
  });
  await inParallel([...batch.entries()], ([index, step]) =>
    takeStep(pass, step, async () => noteUploaded(pass, step, written[index] ?? (await upload(pass, step)))),
  );
}

async function store(pass: Pass, steps: readonly Step[]): Promise<void> {
  const sizeOf = (step: Step): number => localOf(step).size;
  const uploads = steps.filter(({ isDirectory }) => !isDirectory);
  const small = uploads.filter((step) => sizeOf(step) <= BATCHED_BYTES);
  for (const batch of batchesOf(small, sizeOf)) await pushBatch(pass, batch);
  for (const step of uploads) if (sizeOf(step) > BATCHED_BYTES) await pushBatch(pass, [step]);
  const directories = steps.filter(({ isDirectory }) => isDirectory);
  await takeSteps(pass, directories, ({ path }) => pass.files.createDirectory(path));
}

/** Changes the bucket. Files are stored before any is deleted, so that a rename which breaks off loses nothing. */
export async function push(pass: Pass, steps: readonly Step[]): Promise<void> {
  const { files, record, failed } = pass;
  const deletes = steps.filter(({ kind }) => kind === "deleted");
  const writes = steps.filter(({ kind }) => kind === "added" || kind === "modified");
  const freed = new Set(deletes.map(({ path }) => path));
  const mustWait = ({ path }: Step): boolean => isWithin(freed, path);
  await store(
    pass,
    writes.filter((step) => !mustWait(step)),
  );
  await takeSteps(
    pass,
    steps.filter(({ kind }) => kind === "mode"),
    (step) => pushBit(pass, step),
  );

  const failedPaths = new Set(failed.map(({ path }) => path));
  const unsent = new Set(writes.filter(({ path }) => failedPaths.has(path)).map(({ local }) => local?.hash));
  const safe = deletes.filter(({ path, isDirectory }) => !isDirectory && !unsent.has(fileAt(record.tree, path)?.hash));
  await takeSteps(pass, safe, ({ path, stored }) => files.delete(path, { ifVersion: stored?.version }));
  await removeDirectories(pass, steps, (path) => files.deleteDirectory(path));
  await store(pass, writes.filter(mustWait));
}
