import type { DirectoryEntry, Workspace } from "../contract/files.ts";
import { pages } from "../wire/steps.ts";

export interface StoredFile {
  type: "file";
  path: string;
  size: number;
  version: string;
  modifiedAt: string;
  mode: number;
}

export type StoredEntry = StoredFile | { type: "directory" };

export const DIRECTORY = { type: "directory" } as const;

/** Of a mode, a workspace keeps only whether the file is executable. */
export const modeFor = (executable = false): number => (executable ? 0o755 : 0o644);

export const isExecutable = ({ mode }: { mode: number }): boolean => (mode & 0o100) !== 0;

export const parentOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

export const childOf = (directory: string, name: string): string => (directory ? `${directory}/${name}` : name);

/**
 * What a workspace holds, learned only as far as it is asked for. An entry stays as it was first seen. One listing
 * answers for a workspace of up to 1,000 entries.
 */
export class StoredTree {
  readonly #workspace: Workspace;
  readonly #entries = new Map<string, StoredEntry | null>([["", DIRECTORY]]);
  readonly #children = new Map<string, string[]>();
  /** The directories whose children are all known. */
  readonly #complete = new Set<string>();
  readonly #surveys = new Map<string, Promise<void>>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** The files seen so far. */
  get files(): StoredFile[] {
    return [...this.#entries.values()].filter((entry) => entry?.type === "file");
  }

  async find(path: string): Promise<StoredEntry | null> {
    if (path) await this.#survey("");
    const known = this.#known(path);
    if (known !== undefined) return known;
    const file = await this.#workspace.stat(path);
    const listing = file ? null : await this.#workspace.list(path, { limit: 1 });
    this.#note(path, file ? { ...file, type: "file", mode: modeFor(file.executable) } : listing && DIRECTORY);
    return this.#entries.get(path) ?? null;
  }

  /** The paths in a directory. */
  async childrenOf(directory: string): Promise<readonly string[]> {
    if ((await this.find(directory))?.type !== "directory") return [];
    if (!this.#complete.has(directory)) await this.#survey(directory);
    if (!this.#complete.has(directory)) {
      const list = async (cursor?: string): Promise<{ entries: DirectoryEntry[]; cursor?: string }> =>
        (await this.#workspace.list(directory, { cursor, modes: true })) ?? { entries: [] };
      for await (const { entries } of pages(list)) this.#learn(directory, entries);
      this.#complete.add(directory);
    }
    return this.#children.get(directory) ?? [];
  }

  /** Undefined if only the store can tell. */
  #known(path: string): StoredEntry | null | undefined {
    if (this.#entries.has(path)) return this.#entries.get(path);
    const parent = this.#known(parentOf(path));
    const isRuledOut = parent === null || parent?.type === "file" || this.#complete.has(parentOf(path));
    return isRuledOut ? null : undefined;
  }

  /** Learns the first page of everything under a directory, once. */
  #survey(directory: string): Promise<void> {
    const survey =
      this.#surveys.get(directory) ??
      this.#workspace.list(directory, { recursive: true, modes: true }).then((page) => {
        const entries = page?.entries ?? [];
        this.#learn(directory, entries);
        // Entries come in order, so only the directories around the last one can have more.
        const last = page?.cursor === undefined ? undefined : `${entries.at(-1)?.name}/`;
        if (last === undefined) this.#complete.add(directory);
        for (const { name, type } of entries) {
          if (type === "directory" && !last?.startsWith(`${name}/`)) this.#complete.add(childOf(directory, name));
        }
      });
    this.#surveys.set(directory, survey);
    return survey;
  }

  #learn(directory: string, entries: readonly DirectoryEntry[]): void {
    for (const { name, type, size = 0, version = "", modifiedAt = "", executable, invalid } of entries) {
      const path = childOf(directory, name);
      if (!invalid)
        this.#note(
          path,
          type === "file" ? { type, path, size, version, modifiedAt, mode: modeFor(executable) } : DIRECTORY,
        );
    }
  }

  #note(path: string, entry: StoredEntry | null): void {
    if (this.#entries.has(path)) return;
    this.#entries.set(path, entry);
    if (!entry) return;
    const siblings = this.#children.get(parentOf(path)) ?? [];
    this.#children.set(parentOf(path), siblings);
    siblings.push(path);
  }
}
