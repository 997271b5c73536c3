import { HaversackError } from "../contract/errors.ts";
import type { Workspace } from "../contract/files.ts";
import { inParallel } from "../files/parallel.ts";
import { piecesOf } from "../wire/streams.ts";
import { planSync, type SyncActions } from "./plan.ts";
import type { SyncRecord } from "./record.ts";
import { hashOfPieces, type Survey } from "./survey.ts";
import { DIRECTORY, fileAt, type SyncOptions, type SyncSource } from "./types.ts";

/** The files that differ from the record on both sides and are alike, as after a sync that was killed. */
async function findAlike(files: Workspace, { local, stored }: Survey, record: SyncRecord): Promise<Set<string>> {
  const alike = await inParallel([...local.tree.keys()], async (path) => {
    const [ours, theirs, base] = [fileAt(local.tree, path), fileAt(stored.tree, path), fileAt(record.tree, path)];
    if (!ours || ours.size !== theirs?.size || ours.hash === base?.hash || theirs.version === base?.version) return [];
    if (ours.hash === theirs.version) return [path];
    const file = await files.read(path);
    const hash = file && (await hashOfPieces(piecesOf(file.body)));
    return hash === ours.hash && file?.version === theirs.version ? [path] : [];
  });
  return new Set(alike.flat());
}

/** A folder that has lost all its files may be a new disk, and is not taken at its word. */
function isEmptied({ local }: Survey, { tree }: SyncRecord): boolean {
  const hasFiles = (entries: Iterable<unknown>): boolean => [...entries].some((entry) => entry !== DIRECTORY);
  return local.tree.size === 0 || (!hasFiles(local.tree.values()) && hasFiles(tree.values()));
}

/** Whether the record may be of another session with this id. Asked only before something would be lost. */
async function isForeign(
  source: SyncSource,
  { stored }: Survey,
  { createdAt }: SyncRecord,
  plan: SyncActions,
): Promise<boolean> {
  if (!plan.steps.some(({ side, kind }) => kind === "deleted" || (side === "folder" && kind === "modified")))
    return false;
  return createdAt === undefined ? stored.tree.size === 0 : (await source.info?.())?.createdAt !== createdAt;
}

/** The plan, by the record if that can be trusted. With `mustStay`, a session that has been deleted is an error. */
export async function makePlan(
  source: SyncSource,
  survey: Survey,
  record: SyncRecord,
  options: SyncOptions,
  mustStay: boolean,
): Promise<SyncActions> {
  const plan = async (): Promise<SyncActions> =>
    planSync(survey, record.tree, await findAlike(source.files, survey, record), options.direction);
  if (isEmptied(survey, record)) record.forget();
  const first = await plan();
  if (!(await isForeign(source, survey, record, first))) return first;
  if (mustStay && record.createdAt !== undefined) {
    throw new HaversackError("session_deleted", "The session has been deleted, so its files are not uploaded again.");
  }
  record.forget();
  return plan();
}
