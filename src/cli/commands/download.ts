import { randomUUID } from "node:crypto";
import { createWriteStream, renameSync, rmSync } from "node:fs";
import { mkdir, rm, stat } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { HaversackError } from "../../contract/errors.ts";
import type { DirectoryEntry, FileContent } from "../../contract/files.ts";
import { parsePath } from "../../contract/paths.ts";
import { LocalNames } from "../../sync/local-names.ts";
import { piecesOf } from "../../wire/streams.ts";
import { type ConnectOptions, connect, connectWorkspace, requireSession, type WorkspaceOptions } from "../connect.ts";
import { missing } from "../failure.ts";
import { countText, printContent, report, showProgress, sizeText } from "../output.ts";
import { eachOf } from "./each.ts";
import { entriesIn, isJsonlName, namesDirectory } from "./paths.ts";

const unfinished = new Set<string>();

process.once("exit", () => {
  for (const file of unfinished) rmSync(file, { force: true });
});

/**
 * Puts a whole download in the file's place, or nothing. A symbolic link there is replaced, not followed. `names` is
 * for a name that came from the store, and not from the user.
 */
async function save(
  file: string,
  body: ReadableStream<Uint8Array>,
  names: LocalNames | undefined,
  onBytes: (bytes: number) => void,
  executable = false,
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
    await pipeline(pieces, createWriteStream(draft, { flags: "wx", mode: executable ? 0o777 : 0o666 }));
    if (names) names.moveTo(draft, file);
    else renameSync(draft, file);
    return size;
  } finally {
    await rm(draft, { force: true });
    unfinished.delete(draft);
  }
}

/** An id as the name of one file or folder that is not hidden. */
const fileNameFor = (id: string): string => encodeURIComponent(id).replace(/^\./, "%2E");

async function isFolder(target: string): Promise<boolean> {
  return namesDirectory(target) || Boolean((await stat(target).catch(() => undefined))?.isDirectory());
}

export async function get(
  session: string,
  given = "",
  target: string | undefined,
  options: WorkspaceOptions,
): Promise<void> {
  const files = await connectWorkspace(session, options);
  const path = parsePath(given);
  const name = posix.basename(path);
  const local = new LocalNames();
  const total = { files: 0, bytes: 0 };

  async function download(content: FileContent, executable: boolean, file: string, names?: LocalNames): Promise<void> {
    function onBytes(bytes: number): void {
      total.bytes += bytes;
      showProgress(`${countText(total.files, "file")}, ${sizeText(total.bytes)}`);
    }
    const size = await save(file, content.body, names, onBytes, executable);
    total.files++;
    report({ path: content.path, file, size }, options, () => `${file}\t${sizeText(size)}`);
  }

  const content = namesDirectory(given) ? null : await files.read(path);
  if (target === "-") return printContent((content ?? missing("file", given)).body);
  const isExecutable = !!content && !!(await files.stat(path))?.executable;
  if (content && target && !(await isFolder(target))) return download(content, isExecutable, target);
  if (content) return download(content, isExecutable, join(target ?? ".", name), local);

  // Never the working folder unasked: an agent chose these names.
  const root = target ?? (name || fileNameFor(session));
  async function downloadEntry({ name, type, invalid, executable }: DirectoryEntry): Promise<void> {
    if (invalid) throw new HaversackError("invalid_path", invalid);
    const place = local.placeIn(root, name);
    if (type === "directory") local.makeFolder(place);
    else await download((await files.read(`${path}/${name}`)) ?? missing("file", name), !!executable, place, local);
  }
  for await (const entries of entriesIn(files, given, { recursive: true, modes: true })) {
    if (!entries.length) await requireSession(session, options);
    if (target === undefined) local.makeFolder(root);
    else await mkdir(root, { recursive: true });
    await eachOf(entries, (entry) => entry.name, downloadEntry);
  }
}

export async function exportSession(id: string, target: string | undefined, options: ConnectOptions): Promise<void> {
  const file = target ?? `${fileNameFor(id)}.zip`;
  if (file === "-" && process.stdout.isTTY) {
    throw new HaversackError("misconfigured", "An archive is not for a terminal. Name a file, or redirect the output.");
  }
  await requireSession(id, options);
  const session = (await connect(options)).session(id);
  const body = isJsonlName(file) ? (await session.history().export()).body : await session.zip();
  if (file === "-") return printContent(body);
  let saved = 0;
  const size = await save(file, body, target === undefined ? new LocalNames() : undefined, (bytes) => {
    saved += bytes;
    showProgress(sizeText(saved));
  });
  report({ session: id, file, size }, options, () => `${file}\t${sizeText(size)}`);
}
