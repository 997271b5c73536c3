import { createReadStream } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { Workspace } from "../../contract/files.ts";
import { parsePath } from "../../contract/paths.ts";
import { streamFrom } from "../../wire/streams.ts";
import { connect, connectWorkspace, type WorkspaceOptions } from "../connect.ts";
import { missing } from "../failure.ts";
import { report, showProgress, sizeText, warn } from "../output.ts";
import { eachOf } from "./each.ts";
import { entriesIn, namesDirectory } from "./paths.ts";

const STDIN = "-";

interface Upload {
  source: string;
  path: string;
  isDirectory?: boolean;
}

/** A folder's files and empty folders. Links may lead anywhere, and the data folder holds the secret: both stay. */
async function* uploadsIn(folder: string, path: string, data: string | undefined): AsyncGenerator<Upload> {
  if (data === (await realpath(folder))) return warn(`Left out ${folder}: it is Haversack's own folder.`);
  const entries = await readdir(folder, { withFileTypes: true });
  if (!entries.length) yield { source: folder, path, isDirectory: true };
  for (const entry of entries) {
    const upload = { source: join(folder, entry.name), path: `${path}/${entry.name}` };
    if (entry.isDirectory()) yield* uploadsIn(upload.source, upload.path, data);
    else if (entry.isFile()) yield upload;
    else warn(`Left out ${upload.source}: it is a link or a special file.`);
  }
}

async function listUploads(
  files: Workspace,
  source: string,
  path: string | undefined,
  data: string,
): Promise<Upload[]> {
  if (source === STDIN) {
    if (path !== undefined) return [{ source, path }];
    throw new HaversackError("misconfigured", "Give the path to store standard input at.");
  }
  const name = basename(source);
  if (!(await stat(source)).isDirectory()) {
    const goesInside = path === undefined || namesDirectory(path) || (await files.list(path, { limit: 1 }));
    return [{ source, path: goesInside ? `${path ?? ""}/${name}` : path }];
  }
  const uploads: Upload[] = [];
  const ownFolder = await realpath(data).catch(() => undefined);
  for await (const upload of uploadsIn(source, parsePath(path ?? name), ownFolder)) uploads.push(upload);
  return uploads;
}

/** The stored files that these uploads may replace, and that are executable now. */
async function executablesAt(files: Workspace, uploads: readonly Upload[], directory: string): Promise<Set<string>> {
  const [only] = uploads;
  const paths = new Set<string>();
  try {
    if (only && uploads.length === 1) {
      const file = only.isDirectory ? null : await files.stat(only.path);
      return new Set(file?.executable ? [file.path] : []);
    }
    for await (const entries of entriesIn(files, directory, { recursive: true, modes: true })) {
      for (const { name, executable } of entries) if (executable) paths.add(parsePath(`${directory}/${name}`));
    }
  } catch (error) {
    // A token that may only write can still upload.
    if (!hasCode(error, "not_found", "forbidden", "invalid_path")) throw error;
  }
  return paths;
}

export async function put(
  session: string,
  from: string,
  to: string | undefined,
  options: WorkspaceOptions & { clobber: boolean },
): Promise<void> {
  const files = await connectWorkspace(session, options);
  const uploads = await listUploads(files, from, to, options.data);
  const executables = await executablesAt(files, uploads, to ?? basename(from));
  const sources = new Map<string, string>();
  const total = { files: 0, bytes: 0 };

  async function send({ source, path, isDirectory }: Upload): Promise<void> {
    // Two names on disk may differ only in their Unicode form, or in a backslash.
    const rival = sources.get(parsePath(path));
    if (rival) throw new HaversackError("already_exists", `${source} would be stored at the same path as ${rival}.`);
    sources.set(parsePath(path), source);
    if (isDirectory) return parsePath(path) ? files.createDirectory(path) : undefined;
    const stats = source === STDIN ? undefined : await stat(source);
    let sent = 0;
    const written = await files.write(path, streamFrom(stats ? createReadStream(source) : process.stdin), {
      ifAbsent: !options.clobber,
      size: (stats?.isFile() && stats.size) || undefined,
      onProgress(bytes) {
        total.bytes += bytes - sent;
        sent = bytes;
        showProgress(`${total.files} of ${uploads.length} files, ${sizeText(total.bytes)}`);
      },
    });
    const executable = stats?.isFile() && process.platform !== "win32" ? (stats.mode & 0o100) !== 0 : undefined;
    if (executable !== undefined && executable !== executables.has(written.path)) {
      await files.setExecutable(path, executable);
    }
    total.files++;
    report(written, options, () => `${written.path}\t${sizeText(written.size)}`);
  }

  await eachOf(uploads, ({ source }) => source, send);
}

interface RmOptions extends WorkspaceOptions {
  recursive?: boolean;
  session?: boolean;
}

async function removeSession(id: string, options: RmOptions): Promise<void> {
  const session = (await connect(options)).session(id);
  const existed = await session.info();
  // Also finishes a delete that was cut short, which left no session to be seen.
  await session.delete();
  if (!existed) missing("session", id);
  report({ session: id }, options, () => `Deleted the session ${id}`);
}

export async function rm(name: string, paths: string[], options: RmOptions): Promise<void> {
  if (options.session ? paths.length > 0 || options.in !== "session" : paths.length === 0) {
    throw new HaversackError("misconfigured", "Give either the paths to delete, or --session alone.");
  }
  if (options.session) return removeSession(name, options);
  const files = await connectWorkspace(name, options);
  await eachOf(paths, String, async (path) => {
    // An unset variable in a script must not stand for everything.
    if (path === "") throw new HaversackError("invalid_path", "A path is empty.");
    const wasFile = !namesDirectory(path) && (await files.delete(path));
    if (!wasFile) {
      await files.removeDirectory(path, { recursive: options.recursive }).catch((error: unknown) => {
        if (hasCode(error, "not_found")) missing("file or directory", path);
        throw error;
      });
    }
    report({ path }, options, () => `Deleted ${path}`);
  });
}
