import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { HaversackError } from "../contract/errors.ts";
import { ancestorsOf } from "../files/paths.ts";
import { piecesOf } from "../wire/streams.ts";
import { LocalNames, statIfAny } from "./local-names.ts";
import type { LocalFile } from "./types.ts";

// Each check and the act that rests on it are synchronous, so that nothing of this process comes between them.

/** The coarsest times that a disk keeps. */
const TICK_MS = 2000;

const READ_ONLY_THIS = fs.constants.O_RDONLY | (fs.constants.O_NOFOLLOW ?? 0) | (fs.constants.O_NONBLOCK ?? 0);

export const hashOf = (content: Uint8Array): string => createHash("md5").update(content).digest("hex");

export const factsOf = ({ size, mode, ino, mtimeNs, ctimeNs, ctimeMs }: fs.BigIntStats): Omit<LocalFile, "hash"> => ({
  size: Number(size),
  executable: (mode & 0o100n) !== 0n,
  stamp: [size, mode, ino, mtimeNs, ctimeNs].join(),
  isSettled: Date.now() - Number(ctimeMs) > TICK_MS,
});

/** Whoever may read a file may then run it. */
export const modeWith = (mode: number, executable: boolean): number =>
  (executable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111) & 0o777;

const changedMeanwhile = (path: string): HaversackError =>
  new HaversackError("precondition_failed", `"${path}" changed in the folder during the sync.`, { path });

/** The files below a root, by their paths in a workspace. Nothing here follows a link, or touches what has changed. */
export class Folder {
  readonly root: string;
  /** For the paths that the disk spells in another Unicode form. */
  readonly spellings = new Map<string, string>();
  #names = new LocalNames();

  constructor(root: string) {
    this.root = root;
  }

  placeOf(path: string): string {
    if (path === "" || path === ".") return this.root;
    return join(this.placeOf(posix.dirname(path)), this.spellings.get(path) ?? posix.basename(path));
  }

  /** The path's place, if no link leads there and it is still as it was scanned: this file, or nothing. */
  #unchanged(path: string, scanned?: Pick<LocalFile, "stamp">): string {
    const isReal = ancestorsOf(path).every((directory) => statIfAny(this.placeOf(directory))?.isDirectory());
    const place = this.placeOf(path);
    const found = isReal ? statIfAny(place) : undefined;
    if (!isReal || (found && factsOf(found).stamp) !== scanned?.stamp) throw changedMeanwhile(path);
    return place;
  }

  /** A file's content. It fails before its last piece if the file was written to meanwhile. */
  async *read(path: string, scanned: Pick<LocalFile, "stamp" | "size">): AsyncGenerator<Uint8Array> {
    const handle = await fs.promises.open(this.#unchanged(path, scanned), READ_ONLY_THIS);
    try {
      let held: Uint8Array | undefined;
      const highWaterMark = Math.min(scanned.size + 1, 1024 * 1024);
      for await (const piece of handle.createReadStream({ autoClose: false, highWaterMark })) {
        if (held) yield held;
        held = piece;
      }
      if (factsOf(await handle.stat({ bigint: true })).stamp !== scanned.stamp) throw changedMeanwhile(path);
      if (held) yield held;
    } finally {
      await handle.close();
    }
  }

  makeDirectory(path: string): void {
    for (const directory of [...ancestorsOf(path), path]) {
      const place = this.placeOf(directory);
      if (statIfAny(place)?.isDirectory() === false) throw changedMeanwhile(directory);
      this.#names.makeFolder(place);
    }
  }

  /** Puts a whole download in the place of the file that was scanned, or nothing. */
  async write(
    path: string,
    content: Uint8Array | ReadableStream<Uint8Array>,
    { draft, executable, scanned }: { draft: string; executable: boolean; scanned?: LocalFile },
  ): Promise<LocalFile> {
    const options = { mode: executable ? 0o777 : 0o666 };
    const hash = createHash("md5");
    async function* hashed(): AsyncGenerator<Uint8Array> {
      for await (const piece of piecesOf(content)) {
        hash.update(piece);
        yield piece;
      }
    }
    try {
      if (content instanceof Uint8Array) fs.writeFileSync(draft, content, options);
      else await pipeline(hashed, fs.createWriteStream(draft, options));
      if (path.includes("/")) this.makeDirectory(posix.dirname(path));
      // A name that the disk takes for another one's is told as that, and not as a change.
      if (!scanned) this.#names.refuseTwin(this.placeOf(path));
      const place = this.#unchanged(path, scanned);
      if (scanned) fs.chmodSync(draft, modeWith(fs.lstatSync(place).mode, executable));
      moveOver(draft, place);
      const digest = content instanceof Uint8Array ? hashOf(content) : hash.digest("hex");
      return { ...factsOf(fs.lstatSync(place, { bigint: true })), isSettled: false, hash: digest };
    } catch (error) {
      fs.rmSync(draft, { force: true });
      throw error;
    }
  }

  /** Returns the bit that the disk has kept. */
  setExecutable(path: string, scanned: LocalFile, executable: boolean): boolean {
    const place = this.#unchanged(path, scanned);
    fs.chmodSync(place, modeWith(fs.lstatSync(place).mode, executable));
    return factsOf(fs.lstatSync(place, { bigint: true })).executable;
  }

  /** Removes a file, or with none given an empty directory. */
  remove(path: string, scanned?: LocalFile): void {
    if (scanned) fs.unlinkSync(this.#unchanged(path, scanned));
    else fs.rmdirSync(this.#current(path));
    this.#names = new LocalNames();
  }

  rename(path: string, to: string): void {
    fs.renameSync(this.#current(path), this.#unchanged(to));
    this.#names = new LocalNames();
  }

  #current(path: string): string {
    const found = statIfAny(this.placeOf(path));
    return this.#unchanged(path, found && factsOf(found));
  }
}

function moveOver(draft: string, place: string): void {
  try {
    fs.renameSync(draft, place);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
    // Another volume is mounted within the folder.
    const beside = join(dirname(place), `.haversack-${randomUUID()}.draft`);
    fs.copyFileSync(draft, beside);
    fs.renameSync(beside, place);
    fs.rmSync(draft);
  }
}
