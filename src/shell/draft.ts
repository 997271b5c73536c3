import type { Workspace } from "../contract/files.ts";
import type { Bounds } from "./bounds.ts";
import { Contents } from "./contents.ts";
import { childOf, parentOf, type StoredEntry, type StoredFile, StoredTree } from "./stored-tree.ts";

/** A file that a command has written. Its pieces are joined only when it is read, so that appending is cheap. */
export interface DraftFile {
  type: "draft";
  pieces: Uint8Array[];
  size: number;
  modifiedAt: string;
  mode: number;
}

/** A stored file at another path than its own has been copied or moved there, and need not have been read. */
export type Entry = StoredEntry | DraftFile;

/** What an entry takes in memory beside its content. */
const ENTRY_BYTES = 256;

const bytesHeldBy = (entry: Entry | null | undefined): number =>
  entry === undefined ? 0 : ENTRY_BYTES + (entry?.type === "draft" ? entry.size : 0);

/** A workspace as a command sees it: what is stored, under the changes that are still to be written. */
export class Draft {
  readonly workspace: Workspace;
  readonly stored: StoredTree;
  readonly contents: Contents;
  /** Null for a path that was removed. Everything under a removed directory is here too. */
  readonly changes = new Map<string, Entry | null>();
  readonly #changedIn = new Map<string, Set<string>>();
  readonly bounds: Bounds;

  constructor(workspace: Workspace, bounds: Bounds) {
    this.workspace = workspace;
    this.stored = new StoredTree(workspace);
    this.contents = new Contents(workspace, this.stored, bounds);
    this.bounds = bounds;
  }

  async find(path: string): Promise<Entry | null> {
    const changed = this.changes.get(path);
    return changed === undefined ? this.stored.find(path).catch((error) => this.bounds.fail(error)) : changed;
  }

  /** The paths in a directory, with their entries. */
  async list(directory: string): Promise<[path: string, entry: Entry][]> {
    const stored = await this.stored.childrenOf(directory).catch((error) => this.bounds.fail(error));
    const paths = [...new Set([...stored, ...(this.#changedIn.get(directory) ?? [])])].sort();
    const entries = await Promise.all(paths.map((path) => this.find(path)));
    return entries.flatMap((entry, index): [string, Entry][] => (entry ? [[paths[index] as string, entry]] : []));
  }

  /** An entry and everything under it, each directory before what it holds, by paths relative to it. */
  async *walk(path: string, entry: Entry, relative = ""): AsyncGenerator<[relative: string, entry: Entry]> {
    yield [relative, entry];
    for (const [child, inner] of entry.type === "directory" ? await this.list(path) : []) {
      yield* this.walk(child, inner, childOf(relative, child.slice(child.lastIndexOf("/") + 1)));
    }
  }

  async piecesOf(file: StoredFile | DraftFile): Promise<Uint8Array[]> {
    if (file.type === "draft") return file.pieces;
    return [(await this.contents.read(file).catch((error) => this.bounds.fail(error))).content];
  }

  set(path: string, entry: Entry | null): void {
    this.bounds.hold(bytesHeldBy(entry) - bytesHeldBy(this.changes.get(path)));
    this.changes.set(path, entry);
    this.#changedIn.set(parentOf(path), (this.#changedIn.get(parentOf(path)) ?? new Set<string>()).add(path));
  }
}
