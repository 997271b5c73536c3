import { type BigIntStats, lstatSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { HaversackError } from "../contract/errors.ts";
import { parsePath } from "../contract/paths.ts";

export const statIfAny = (path: string): BigIntStats | undefined =>
  lstatSync(path, { bigint: true, throwIfNoEntry: false });

/**
 * Puts stored names on a disk, which may take two of them for one, as macOS and Windows do with `A.txt` and `a.txt`.
 * The disk is asked, since its rules vary. Every step is synchronous, so that no download comes between check and act.
 */
export class LocalNames {
  /** The names in each folder, in NFC: a stored path is NFC, and another form of it is the same path. */
  readonly #listings = new Map<string, Set<string>>();

  /** Where `name` goes below `root`, with the folders above it made. One that climbs out of `root` is refused. */
  placeIn(root: string, name: string): string {
    const segments = parsePath(name).split("/");
    for (let depth = 1; depth < segments.length; depth++) {
      const folder = join(root, ...segments.slice(0, depth));
      if (statIfAny(folder)?.isSymbolicLink()) {
        throw new HaversackError("invalid_path", `${folder} is a symbolic link, which may lead out of ${root}.`);
      }
      this.makeFolder(folder);
    }
    return join(root, ...segments);
  }

  makeFolder(path: string): void {
    this.#take(path, () => mkdirSync(path, { recursive: true }));
  }

  /** Puts a finished download at `path`, in place of a file of that name and no other. */
  moveTo(draft: string, path: string): void {
    this.#take(path, () => renameSync(draft, path));
  }

  /** Throws if the disk takes `path` for another name that is there. */
  refuseTwin(path: string): void {
    const [folder, name] = [dirname(path), basename(path).normalize()];
    const there = statIfAny(path);
    if (!there || this.#listings.get(folder)?.has(name)) return;
    const names = readdirSync(folder);
    this.#listings.set(folder, new Set(names.map((listed) => listed.normalize())));
    if (!this.#listings.get(folder)?.has(name)) throw twinError(path, there, names);
  }

  #take(path: string, act: () => void): void {
    this.refuseTwin(path);
    act();
    this.#listings.get(dirname(path))?.add(basename(path).normalize());
  }
}

function twinError(path: string, there: BigIntStats, names: readonly string[]): HaversackError {
  const fold = (name: string): string => name.toUpperCase().toLowerCase().normalize("NFKC");
  // Some file systems have no stable inode numbers, so the spelling is tried first.
  const twin =
    names.find((name) => fold(name) === fold(basename(path))) ??
    names.find((name) => statIfAny(join(dirname(path), name))?.ino === there.ino);
  const other = twin === undefined ? "another name" : join(dirname(path), twin);
  const message = `This disk takes ${path} and ${other} for one name, so the first was not saved. Get it to another target.`;
  return new HaversackError("already_exists", message);
}
