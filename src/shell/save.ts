import { posix } from "node:path";
import pLimit from "p-limit";
import type { Precondition } from "../contract/calls.ts";
import type { FileToWrite, Workspace } from "../contract/files.ts";
import { batchesOf } from "../wire/batches.ts";
import { concat } from "../wire/streams.ts";
import { changedMeanwhile } from "./contents.ts";
import type { Draft, DraftFile } from "./draft.ts";
import { isExecutable, parentOf, type StoredFile, StoredTree } from "./stored-tree.ts";

/** A stored file above this size is copied as a stream, and never held. */
const STREAMED_BYTES = 1024 * 1024;
const CALLS_AT_ONCE = 16;

/** A file to write or, with no `source`, to delete. Its condition is what the command saw at that path. */
interface FileChange extends Precondition {
  path: string;
  source?: StoredFile | DraftFile;
}

interface Changes {
  files: FileChange[];
  modes: { path: string; executable: boolean }[];
  newDirectories: string[];
  /** Each after those under it. */
  oldDirectories: string[];
}

const equal = (a: Uint8Array, b: Uint8Array): boolean =>
  a.length === b.length && a.every((byte, index) => byte === b[index]);

async function changesIn(draft: Draft): Promise<Changes> {
  const changes: Changes = { files: [], modes: [], newDirectories: [], oldDirectories: [] };
  const toMark = new Set<string>();
  for (const [path, entry] of draft.changes) {
    const old = await draft.stored.find(path);
    const source = entry && entry.type !== "directory" ? entry : undefined;
    const read = draft.contents.used(path);
    const isSame =
      source?.type === "file" ? source.path === path : source && read && equal(concat(source.pieces), read.content);
    if (source && isExecutable(source) !== (old?.type === "file" && isExecutable(old))) {
      changes.modes.push({ path, executable: isExecutable(source) });
    }
    if (old?.type === "file" && !isSame) changes.files.push({ path, source, ifVersion: read?.version ?? old.version });
    if (old?.type !== "file" && source) changes.files.push({ path, source, ifAbsent: true });
    if (old?.type === "directory" && entry?.type !== "directory") changes.oldDirectories.push(path);
    if (old?.type !== "directory" && entry?.type === "directory") toMark.add(path);
    // A directory with no marker would go with its last file.
    const parent = parentOf(path);
    if (old && !entry && parent && !toMark.has(parent) && (await draft.find(parent))?.type === "directory") {
      if ((await draft.list(parent)).length === 0) toMark.add(parent);
    }
  }
  // Creating a directory marks those around it too.
  const outer = new Set([...toMark].map(parentOf));
  changes.newDirectories = [...toMark].filter((path) => !outer.has(path));
  changes.oldDirectories.sort().reverse();
  return changes;
}

/** Finds a conflict before anything is written. Each write still carries its own condition. */
async function checkUnchanged({ files, oldDirectories }: Changes, draft: Draft): Promise<void> {
  const fresh = new StoredTree(draft.workspace);
  await pLimit(CALLS_AT_ONCE).map(files, async ({ path, ifVersion }) => {
    const entry = await fresh.find(path);
    if ((entry?.type === "file" ? entry.version : undefined) !== ifVersion) throw changedMeanwhile(path);
  });
  for (const directory of oldDirectories) {
    const added = (await fresh.childrenOf(directory)).find((path) => !draft.changes.has(path));
    if (added !== undefined) throw changedMeanwhile(added);
  }
}

/** A copy keeps its source's type, unless its name says something else. */
const keepsType = (from: string, to: string): boolean => posix.extname(from) === posix.extname(to);

async function stream(workspace: Workspace, { path, source, ...condition }: FileChange): Promise<void> {
  const { path: from, version, size } = source as StoredFile;
  const file = await workspace.read(from, { ifVersion: version });
  if (!file) throw changedMeanwhile(from);
  await workspace.write(path, file.body, {
    ...condition,
    size,
    contentType: keepsType(from, path) ? file.contentType : undefined,
  });
}

async function load(draft: Draft, { source, ...change }: FileChange): Promise<FileToWrite> {
  const content = concat(await draft.piecesOf(source as StoredFile | DraftFile));
  const typed = source?.type === "file" && keepsType(source.path, change.path) ? source.path : change.path;
  return { ...change, content, contentType: draft.contents.used(typed)?.contentType };
}

/** One workspace's changes, with all their content in hand. */
interface Save {
  /** Whether it is one call, which checks all its conditions before it stores anything. */
  isAtomic: boolean;
  isEmpty: boolean;
  check(): Promise<void>;
  write(): Promise<void>;
  /** Deletes, and writes what had to wait for that. */
  finish(): Promise<void>;
}

async function prepare(draft: Draft): Promise<Save> {
  const { workspace } = draft;
  const changes = await changesIn(draft);
  const { files, modes, newDirectories, oldDirectories } = changes;
  const writes = files.filter(({ source }) => source);
  const deletes = files.filter(({ source }) => !source);
  // A file and a directory cannot share a name, so whichever takes over a name must wait until it is free.
  const freed = new Set([...deletes.map(({ path }) => path), ...oldDirectories]);
  const mustWait = (path: string): boolean => path !== "" && (freed.has(path) || mustWait(parentOf(path)));
  const written = new Set(writes.map(({ path }) => path));
  const isStreamed = ({ path, source }: FileChange): boolean =>
    source?.type === "file" && source.size > STREAMED_BYTES && !written.has(source.path) && !mustWait(path);

  const streamed = writes.filter(isStreamed);
  const held = await Promise.all(writes.filter((write) => !isStreamed(write)).map((write) => load(draft, write)));
  const batches = (waiting: boolean): FileToWrite[][] =>
    batchesOf(
      held.filter(({ path }) => mustWait(path) === waiting),
      ({ content }) => content.length,
    );
  const [early, late] = [batches(false), batches(true)];
  const setModes = (waiting: boolean): Promise<unknown> =>
    pLimit(CALLS_AT_ONCE).map(
      modes.filter(({ path }) => mustWait(path) === waiting),
      ({ path, executable }) => workspace.setExecutable(path, executable),
    );
  return {
    isAtomic: freed.size === 0 && early.length + streamed.length <= 1,
    isEmpty: files.length + modes.length + newDirectories.length + oldDirectories.length === 0,
    check: () => checkUnchanged(changes, draft),
    async write() {
      for (const write of streamed) await stream(workspace, write);
      for (const batch of early) await workspace.writeMany(batch);
    },
    async finish() {
      await setModes(false);
      await pLimit(CALLS_AT_ONCE).map(deletes, ({ path, ifVersion }) => workspace.delete(path, { ifVersion }));
      for (const path of oldDirectories) await workspace.deleteDirectory(path);
      for (const batch of late) await workspace.writeMany(batch);
      await setModes(true);
      await pLimit(CALLS_AT_ONCE).map(newDirectories, (path) => workspace.createDirectory(path));
    },
  };
}

/**
 * Writes the changes to some workspaces. Every file is written before any is deleted, so that a move which breaks off
 * loses nothing. `onWriting` is called once a failure could leave some of the changes stored.
 */
export async function saveDrafts(drafts: readonly Draft[], onWriting?: () => void): Promise<void> {
  const saves = (await Promise.all(drafts.map(prepare))).filter(({ isEmpty }) => !isEmpty);
  if (saves.length > 1 || saves[0]?.isAtomic === false) {
    await Promise.all(saves.map((save) => save.check()));
    onWriting?.();
  }
  for (const save of saves) await save.write();
  onWriting?.();
  for (const save of saves) await save.finish();
}
