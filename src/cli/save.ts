import { randomUUID } from "node:crypto";
import { createWriteStream, rmSync } from "node:fs";
import { lstat, mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { HaversackError } from "../contract/errors.ts";
import { parsePath } from "../contract/paths.ts";
import { piecesOf } from "../wire/streams.ts";

const unfinished = new Set<string>();

process.once("exit", () => {
  for (const file of unfinished) rmSync(file, { force: true });
});

/** Puts a whole download in the file's place, or nothing. A symbolic link there is replaced, not followed. */
export async function save(
  file: string,
  body: ReadableStream<Uint8Array>,
  onBytes: (bytes: number) => void,
): Promise<number> {
  const draft = join(dirname(file), `.haversack-${randomUUID()}`);
  let size = 0;
  async function* pieces(): AsyncGenerator<Uint8Array> {
    for await (const piece of piecesOf(body)) {
      size += piece.length;
      onBytes(piece.length);
      yield piece;
    }
  }
  await mkdir(dirname(file), { recursive: true });
  unfinished.add(draft);
  try {
    await pipeline(pieces, createWriteStream(draft, { flags: "wx" }));
    await rename(draft, file);
    return size;
  } finally {
    await rm(draft, { force: true });
    unfinished.delete(draft);
  }
}

/** Where a stored name goes below `root`. Refused: a name that climbs out, and one that leads through a symbolic link. */
export async function placeBelow(root: string, name: string): Promise<string> {
  const segments = parsePath(name).split("/");
  for (let depth = 1; depth < segments.length; depth++) {
    const folder = join(root, ...segments.slice(0, depth));
    if ((await lstat(folder).catch(() => undefined))?.isSymbolicLink()) {
      throw new HaversackError("invalid_path", `${folder} is a symbolic link, which may lead out of ${root}.`);
    }
  }
  return join(root, ...segments);
}

/** An id as the name of one file or folder that is not hidden. */
export const fileNameFor = (id: string): string => encodeURIComponent(id).replace(/^\./, "%2E");
