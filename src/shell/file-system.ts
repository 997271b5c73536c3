import { Buffer } from "node:buffer";
import { posix } from "node:path";
import type { BufferEncoding, FileContent, FsStat, IFileSystem } from "just-bash/browser";
import { messageOf } from "../contract/errors.ts";
import { parsePath } from "../contract/paths.ts";
import { concat } from "../wire/streams.ts";
import type { Draft, DraftFile, Entry } from "./draft.ts";
import { childOf, DIRECTORY, modeFor, parentOf, type StoredFile } from "./stored-tree.ts";

type Encoding = BufferEncoding | { encoding?: BufferEncoding | null };

const encodingIn = (given?: Encoding): BufferEncoding =>
  (typeof given === "string" ? given : given?.encoding) ?? "utf8";

const FAULTS = {
  ENOENT: "no such file or directory",
  EEXIST: "file already exists",
  EISDIR: "is a directory",
  ENOTDIR: "not a directory",
  ENOTEMPTY: "directory not empty",
  EROFS: "read-only file system",
  EINVAL: "invalid argument",
  EPERM: "a workspace has no links",
};

/** Commands tell failures apart by the code at the start of the message. */
export function refuse(code: keyof typeof FAULTS, path: string, fault = FAULTS[code]): never {
  throw Object.assign(new Error(`${code}: ${fault}, '${path}'`), { code });
}

/** A workspace reads a backslash as a slash, which a shell does not. */
function storedPathOf(input: string, code: "ENOENT" | "EINVAL" = "ENOENT"): string {
  if (input.includes("\\")) refuse(code, input, "no name in a workspace has a backslash");
  try {
    return parsePath(posix.resolve("/", input));
  } catch (error) {
    return refuse(code, input, messageOf(error));
  }
}

export function openFileSystem(draft: Draft, readOnly = false): IFileSystem {
  // `cp` and `mv` refuse to replace a file unless they can tell it from their source, in any mount.
  const name = draft.bounds.clock.nonce();
  const now = (): string => new Date(draft.bounds.clock.now()).toISOString();

  const entryAt = async (path: string): Promise<Entry> =>
    (await draft.find(storedPathOf(path))) ?? refuse("ENOENT", path);

  async function fileAt(path: string): Promise<StoredFile | DraftFile> {
    const entry = await entryAt(path);
    return entry.type === "directory" ? refuse("EISDIR", path) : entry;
  }

  /** The path to change, and what is there. Its directory must exist. */
  async function target(input: string): Promise<[path: string, entry: Entry | null]> {
    if (readOnly) refuse("EROFS", input);
    const path = storedPathOf(input, "EINVAL");
    const [entry, parent] = await Promise.all([draft.find(path), draft.find(parentOf(path))]);
    if (parent?.type !== "directory") refuse(parent ? "ENOTDIR" : "ENOENT", input);
    return [path, entry];
  }

  async function write(
    input: string,
    content: FileContent,
    encoding: Encoding | undefined,
    append: boolean,
  ): Promise<void> {
    const [path, old] = await target(input);
    if (old?.type === "directory") refuse("EISDIR", input);
    const added = typeof content === "string" ? Buffer.from(content, encodingIn(encoding)) : content;
    const pieces = append && old ? await draft.piecesOf(old) : [];
    const size = (old?.type === "draft" && append ? old.size : (pieces[0]?.length ?? 0)) + added.length;
    pieces.push(new Uint8Array(added));
    draft.set(path, { type: "draft", pieces, size, modifiedAt: now(), mode: old?.mode ?? modeFor() });
  }

  async function copy(from: string, to: string, recursive: boolean, isMove = false): Promise<void> {
    const [source, [path]] = await Promise.all([entryAt(from), target(to)]);
    if (source.type === "directory" && !recursive) refuse("EISDIR", from);
    if (`${path}/`.startsWith(childOf(storedPathOf(from), ""))) refuse("EINVAL", to, "it lies in the source");
    for await (const [relative, entry] of draft.walk(storedPathOf(from), source)) {
      const [inner, old] = await target(relative ? childOf(path, relative) : path);
      if (old && (old.type === "directory") !== (entry.type === "directory"))
        refuse(old.type === "directory" ? "EISDIR" : "ENOTDIR", inner);
      // A file that is copied over keeps its own mode.
      const own = old && old.type !== "directory" && !isMove ? { mode: old.mode } : {};
      draft.set(inner, entry.type === "draft" ? { ...entry, ...own, pieces: [...entry.pieces] } : { ...entry, ...own });
    }
  }

  async function stat(path: string): Promise<FsStat> {
    const entry = await entryAt(path);
    const isFile = entry.type !== "directory";
    const facts = isFile
      ? { mode: entry.mode, size: entry.size, mtime: new Date(entry.modifiedAt) }
      : { mode: 0o755, size: 0, mtime: new Date(now()) };
    return { isFile, isDirectory: !isFile, isSymbolicLink: false, identity: `${name}:${storedPathOf(path)}`, ...facts };
  }

  const fs: IFileSystem = {
    stat,
    lstat: stat,
    exists: (path) =>
      entryAt(path).then(
        () => true,
        () => false,
      ),
    realpath: (path) => entryAt(path).then(() => posix.resolve("/", path)),
    resolvePath: (base, path) => posix.resolve("/", base, path),
    // It cannot wait for a listing, and just-bash expands globs through `readdir`.
    getAllPaths: () => [],
    readFileBuffer: async (path) => concat(await draft.piecesOf(await fileAt(path))),
    readFile: async (path, encoding) =>
      Buffer.from((await fs.readFileBuffer(path)).buffer).toString(encodingIn(encoding)),
    writeFile: (path, content, encoding) => write(path, content, encoding, false),
    appendFile: (path, content, encoding) => write(path, content, encoding, true),
    cp: (from, to, options) => copy(from, to, options?.recursive ?? false),

    async mv(from, to) {
      if (storedPathOf(from) === storedPathOf(to)) return;
      const [path, old] = await target(to);
      if (old?.type === "directory" && (await draft.list(path)).length) refuse("ENOTEMPTY", to);
      await copy(from, to, true, true);
      await fs.rm(from, { recursive: true });
    },

    async readdir(path) {
      if ((await entryAt(path)).type !== "directory") refuse("ENOTDIR", path);
      return (await draft.list(storedPathOf(path))).map(([child]) => posix.basename(child));
    },

    async mkdir(input, { recursive = false } = {}) {
      const existing = await draft.find(storedPathOf(input, "EINVAL"));
      if (existing) return recursive && existing.type === "directory" ? undefined : refuse("EEXIST", input);
      if (recursive) await fs.mkdir(posix.dirname(posix.resolve("/", input)), { recursive });
      draft.set((await target(input))[0], DIRECTORY);
    },

    async createExclusive(path, { directory }) {
      if ((await target(path))[1]) refuse("EEXIST", path);
      await (directory ? fs.mkdir(path) : fs.writeFile(path, ""));
    },

    async rm(input, { recursive = false, force = false } = {}) {
      if (force && !(await fs.exists(input))) return;
      const [path, entry] = await target(input);
      if (!entry) refuse("ENOENT", input);
      if (path === "") refuse("EINVAL", input, "a workspace's root cannot be removed");
      if (!recursive && entry.type === "directory" && (await draft.list(path)).length) refuse("ENOTEMPTY", input);
      for await (const [relative] of draft.walk(path, entry))
        draft.set(relative ? childOf(path, relative) : path, null);
    },

    async chmod(input, mode) {
      const [path, entry] = await target(input);
      if (!entry) refuse("ENOENT", input);
      if (entry.type !== "directory") draft.set(path, { ...entry, mode });
    },

    // The store dates its objects itself.
    utimes: async (path) => void ((await target(path))[1] ?? refuse("ENOENT", path)),
    symlink: async (_, path) => refuse("EPERM", path),
    link: async (_, path) => refuse("EPERM", path),
    readlink: (path) => entryAt(path).then(() => refuse("EINVAL", path)),
  };
  return fs;
}
