import { HaversackError } from "../contract/errors.ts";
import type { Workspace } from "../contract/files.ts";
import { batchesOf } from "../wire/batches.ts";
import type { Bounds } from "./bounds.ts";
import type { StoredFile, StoredTree } from "./stored-tree.ts";

/** A command that has read this many files is taken to be walking the tree, and gets the next ones ahead of time. */
const WALK_FILES = 8;
const AHEAD_FACTOR = 6;
const AHEAD_FILE_BYTES = 128 * 1024;

export interface FetchedFile {
  content: Uint8Array;
  version: string;
  contentType: string;
}

export const changedMeanwhile = (path: string): HaversackError =>
  new HaversackError("precondition_failed", `Someone else changed "${path}" while the command ran.`, { path });

/** The stored files that a command reads. Reads that meet share a call, which the pack can answer. */
export class Contents {
  readonly #workspace: Workspace;
  readonly #tree: StoredTree;
  readonly #bounds: Bounds;
  readonly #fetches = new Map<string, Promise<FetchedFile | null>>();
  readonly #used = new Map<string, FetchedFile>();
  #gathering?: { files: Set<StoredFile>; started: Promise<void> };

  constructor(workspace: Workspace, tree: StoredTree, bounds: Bounds) {
    this.#workspace = workspace;
    this.#tree = tree;
    this.#bounds = bounds;
  }

  /** The file as the command has read it, if it has. */
  used(path: string): FetchedFile | undefined {
    return this.#used.get(path);
  }

  async read(file: StoredFile): Promise<FetchedFile> {
    if (!this.#fetches.has(file.path)) await this.#request(file);
    const fetched = await this.#fetches.get(file.path);
    if (!fetched) throw changedMeanwhile(file.path);
    this.#used.set(file.path, fetched);
    return fetched;
  }

  #request(file: StoredFile): Promise<void> {
    const files = this.#gathering?.files ?? new Set();
    this.#gathering ??= { files, started: this.#bounds.clock.sleep(0).then(() => this.#fetch([...files])) };
    files.add(file);
    return this.#gathering.started;
  }

  #fetch(wanted: readonly StoredFile[]): void {
    this.#gathering = undefined;
    for (const { size } of wanted) this.#bounds.hold(size);
    let previous: Promise<unknown> = Promise.resolve();
    for (const batch of batchesOf([...wanted, ...this.#ahead(wanted)], ({ size }) => size)) {
      const reading = previous.then(() => this.#workspace.readMany(batch.map(({ path }) => path)));
      previous = reading;
      for (const [index, { path }] of batch.entries()) {
        const fetch = reading.then((files) => files[index] ?? null);
        // What was read ahead may never be asked for.
        fetch.catch(() => {});
        this.#fetches.set(path, fetch);
      }
    }
  }

  /** The small files that follow those wanted: a few times as many as have been read so far. */
  #ahead(wanted: readonly StoredFile[]): StoredFile[] {
    const read = this.#used.size + wanted.length;
    if (read < WALK_FILES) return [];
    const files = this.#tree.files;
    const start = files.findIndex(({ path }) => path === wanted[0]?.path);
    const paths = new Set(wanted.map(({ path }) => path));
    const next = [...files.slice(start), ...files.slice(0, start)]
      .filter((file) => file.size <= AHEAD_FILE_BYTES && !this.#fetches.has(file.path) && !paths.has(file.path))
      .slice(0, AHEAD_FACTOR * read);
    return next.filter(({ size }) => this.#bounds.holdIfSpare(size));
  }
}
