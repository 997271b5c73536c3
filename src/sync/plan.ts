import { posix } from "node:path";
import { ancestorsOf } from "../files/paths.ts";
import { isWithin, type Survey } from "./survey.ts";
import type { LocalFile, StoredFile, SyncChange, SyncedFile, SyncOptions, Tree } from "./types.ts";
import { DIRECTORY, fileAt } from "./types.ts";

/** A change to make, with what each side has at its path. */
export interface Step extends SyncChange {
  isDirectory?: boolean;
  local?: LocalFile;
  stored?: StoredFile;
  /** The bit that the file is to have. */
  executable: boolean;
}

export interface SyncActions {
  steps: Step[];
  conflicts: string[];
  /** Paths that are on both sides with the same content, or are directories on both. */
  agreed: string[];
}

/** The side that has changed it decides. With no record, a bit is not lost. */
function bitFor(local?: LocalFile, stored?: StoredFile, base?: SyncedFile): boolean {
  if (!local || !stored || !base) return !!(local?.executable || stored?.executable);
  return local.executable === base.executable.folder ? stored.executable : local.executable;
}

/** What a file needs. A change wins over a delete. */
function fateOf(
  local: LocalFile | undefined,
  stored: StoredFile | undefined,
  base: SyncedFile | undefined,
  isSame: boolean,
): Pick<Step, "side" | "kind"> | "agreed" | "conflict" {
  const [isOurs, isTheirs] = [local?.hash !== base?.hash, stored?.version !== base?.version];
  if (!stored) return isOurs ? { side: "bucket", kind: "added" } : { side: "folder", kind: "deleted" };
  if (!local) return isTheirs ? { side: "folder", kind: "added" } : { side: "bucket", kind: "deleted" };
  if (isOurs && isTheirs) return isSame ? "agreed" : "conflict";
  return isOurs || isTheirs ? { side: isOurs ? "bucket" : "folder", kind: "modified" } : "agreed";
}

function planFiles({ local, stored }: Survey, synced: Tree<SyncedFile>, same: ReadonlySet<string>): SyncActions {
  const plan: SyncActions = { steps: [], conflicts: [], agreed: [] };
  for (const path of [...new Set([...local.tree.keys(), ...stored.tree.keys()])].sort()) {
    const [ours, theirs, base] = [fileAt(local.tree, path), fileAt(stored.tree, path), fileAt(synced, path)];
    if (!ours && !theirs) continue;
    const executable = bitFor(ours, theirs, base);
    const step = { path, local: ours, stored: theirs, executable };
    const fate = fateOf(ours, theirs, base, same.has(path));
    if (fate === "conflict") plan.conflicts.push(path);
    else if (fate !== "agreed") plan.steps.push({ ...step, ...fate });
    else {
      plan.agreed.push(path);
      const isNew = executable !== base?.executable.bucket;
      if (theirs?.executable !== executable) plan.steps.push({ ...step, side: "bucket", kind: "mode" });
      else if (ours?.executable !== executable && isNew) plan.steps.push({ ...step, side: "folder", kind: "mode" });
    }
  }
  return plan;
}

const parentsOf = (paths: Iterable<string>): Set<string> => new Set([...paths].flatMap(ancestorsOf));

/** A directory stays if anything in it does, or if it is on both sides or new. Only an empty one has to be made. */
function planDirectories(plan: SyncActions, { local, stored }: Survey, synced: Tree<SyncedFile>): void {
  const all = [...new Set([...local.tree.keys(), ...stored.tree.keys()])].sort();
  const deleted = new Set(plan.steps.filter(({ kind }) => kind === "deleted").map(({ path }) => path));
  const files = new Set(
    all.filter((path) => (fileAt(local.tree, path) || fileAt(stored.tree, path)) && !deleted.has(path)),
  );
  const isOn = (side: { tree: Tree<unknown> }, path: string): boolean => side.tree.get(path) === DIRECTORY;
  const directories = all.filter((path) => isOn(local, path) || isOn(stored, path));
  const wanted = directories.filter(
    (path) => (isOn(local, path) && isOn(stored, path)) || synced.get(path) !== DIRECTORY,
  );
  const holders = parentsOf([...files, ...wanted]);
  const kept = new Set([...holders, ...wanted]);
  const pinned = { folder: parentsOf(local.leftOut), bucket: parentsOf(stored.leftOut) };
  const emptied = new Set([...stored.tree.keys()].map(posix.dirname));

  for (const path of directories) {
    const step = { path, isDirectory: true, executable: false };
    const side = isOn(local, path) ? "folder" : "bucket";
    if (files.has(path) && (kept.has(path) || pinned[side].has(path))) plan.conflicts.push(path);
    else if (!kept.has(path) && !pinned[side].has(path)) plan.steps.push({ ...step, side, kind: "deleted" });
    if (isOn(local, path) && isOn(stored, path)) plan.agreed.push(path);
    if (!kept.has(path) || holders.has(path)) continue;
    if (!isOn(local, path)) plan.steps.push({ ...step, side: "folder", kind: "added" });
    // A directory with no marker would go with its last file.
    else if (!isOn(stored, path) || emptied.has(path)) plan.steps.push({ ...step, side: "bucket", kind: "added" });
  }
}

/** What makes the sides agree. `same` holds the files that changed on both and have the same content. */
export function planSync(
  survey: Survey,
  synced: Tree<SyncedFile>,
  same: ReadonlySet<string>,
  direction: SyncOptions["direction"] = "both",
): SyncActions {
  const plan = planFiles(survey, synced, same);
  planDirectories(plan, survey, synced);
  const closed = { both: undefined, push: "folder", pull: "bucket" }[direction];
  const conflicts = new Set(plan.conflicts);
  const steps = plan.steps.filter(({ path, side }) => side !== closed && !isWithin(conflicts, path));
  return { ...plan, steps };
}

/** Where the folder's version of a conflict goes. The name follows the content, so a repeat makes no second copy. */
export function copyNameFor(path: string, { local, stored }: Survey): string {
  const file = fileAt(local.tree, path);
  const { dir, name, ext } = file ? posix.parse(path) : { ...posix.parse(path), name: posix.basename(path), ext: "" };
  const stem = [...name].slice(0, 50).join("");
  for (let count = 1; ; count++) {
    const tag = [file?.hash.slice(0, 8), count > 1 && count].filter(Boolean).map((part) => `-${part}`);
    const copy = posix.join(dir, `${stem}.conflict${tag.join("")}${ext}`);
    const isOurs = file && fileAt(stored.tree, copy)?.size === file.size;
    if (!local.tree.has(copy) && !local.leftOut.has(copy) && (isOurs || !stored.tree.has(copy))) return copy;
  }
}
