import { runSteps, startStep } from "../bucket/budget.ts";
import type { Scope } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import { falseIfKept } from "../contract/file-rules.ts";
import type { FileToWrite, Workspace } from "../contract/files.ts";
import { checkInteger, checkLimit, type Limits } from "../contract/limits.ts";
import type { FileLinkOptions, Link, LinkTarget } from "../contract/links.ts";
import { parseFilePath, parsePath } from "../contract/paths.ts";
import { withoutClaims } from "./changes/claims.ts";
import { forReading } from "./changes/memory.ts";
import { createDirectory } from "./directories.ts";
import { readLines } from "./line-window.ts";
import { listDirectory } from "./list.ts";
import { setExecutable } from "./modes.ts";
import { faultInName } from "./paths.ts";
import { readFile, statFile } from "./read.ts";
import { SEARCH_CALLS, search } from "./search/search.ts";
import { openUploads } from "./uploads/uploads.ts";
import { isKeptVersion, readVersion } from "./versions/kept.ts";
import { versionMethods } from "./versions/methods.ts";
import { lookingAhead } from "./versions/tracking.ts";
import { readMany, writeMany } from "./writes/batch.ts";
import { deleteFile, removeEmptyDirectory, removeTree } from "./writes/delete.ts";
import { transfer } from "./writes/transfer.ts";
import { editFile, writeFile } from "./writes/write.ts";
import { zipDirectory } from "./zip.ts";

/** What a link with these options allows, and no more. */
function allowanceOf(path: string, options: FileLinkOptions, limits: Limits): LinkTarget["allows"] {
  switch (options.kind) {
    case undefined:
    case "file":
      return { kind: "file", path: parseFilePath(path), version: options.version, download: options.download };
    case "directory":
      return { kind: "directory", path: parsePath(path) };
    case "upload": {
      const { maxBytes = Math.min(limits.uploadBytes, limits.fileBytes), overwrite = false } = options;
      checkInteger("maxBytes", maxBytes);
      checkLimit(limits, "uploadBytes", maxBytes, "maxBytes");
      return { kind: "upload", path: parseFilePath(path), maxBytes, overwrite };
    }
    default:
      throw new HaversackError("invalid_request", 'A link\'s kind is "file", "directory" or "upload".');
  }
}

/** The paths that a batch may replace. A batch that is at fault is for `writeMany` to refuse. */
function pathsToFetch(files: readonly FileToWrite[]): string[] {
  return Array.isArray(files)
    ? files.flatMap((file) => (file?.ifAbsent || faultInName(file?.path) ? [] : file.path))
    : [];
}

/** The workspace at a scope's prefix. Paths are parsed here, and nothing that it calls checks them again. */
export function openWorkspace(
  scope: Scope,
  link: (allows: LinkTarget["allows"], expiresIn: number | undefined) => Promise<Link>,
): Workspace {
  const uploads = openUploads(scope);
  const transferring =
    (move: boolean): Workspace["copy"] =>
    async (from, to, options = {}) => {
      const order = { from: parsePath(from), to: parsePath(to), move, overwrite: options.overwrite === true };
      const call = ["transfer", order.from, order.to, move];
      const replaced = [move ? order.from : "", order.overwrite ? order.to : ""];
      return runSteps(scope, call, { after: "" }, options, async (step, at, isFirst) => {
        const after = await transfer(isFirst ? lookingAhead(step, replaced) : step, order, at.after, isFirst);
        return after !== undefined && { after };
      });
    };
  return {
    ...versionMethods(scope, (tracked) => openWorkspace(tracked, link)),
    uploads,
    write: async (path, content, options = {}) => writeFile(scope, uploads, parseFilePath(path), content, options),
    writeMany: async (files) => writeMany(lookingAhead(scope, pathsToFetch(files)), files),
    async read(input, options = {}) {
      const [path, version] = [parseFilePath(input), options.ifVersion ?? options.version];
      if (isKeptVersion(version)) return readVersion(forReading(scope), path, version, options.range);
      return readFile(forReading(scope), path, { ...options, ifVersion: version });
    },
    readMany: (paths) => readMany(forReading(scope), paths),
    readLines: async (path, options = {}) => readLines(forReading(scope), parseFilePath(path), options),
    stat: async (path) => statFile(forReading(scope), parseFilePath(path)),
    setExecutable: async (path, executable) => setExecutable(scope, parseFilePath(path), executable),
    edit: async (path, edits, options) => editFile(scope, parseFilePath(path), edits, options?.ifVersion),
    delete: async (path, options) => deleteFile(scope, parseFilePath(path), options?.ifVersion),
    list: async (path = "", options = {}) =>
      listDirectory(withoutClaims(startStep(forReading(scope))), parsePath(path), options),
    createDirectory: async (path) => createDirectory(scope, parsePath(path)),
    deleteDirectory: async (path) =>
      parsePath(path) !== "" && falseIfKept(removeEmptyDirectory(scope, parsePath(path))),
    async removeDirectory(input, options = {}) {
      const path = parsePath(input);
      if (options.recursive !== true) return removeEmptyDirectory(scope, path).then(() => ({}));
      return runSteps(scope, ["remove", path], { after: "" }, options, (step, at, isFirst) =>
        removeTree(step, path, at.after, isFirst).then((after) => after !== undefined && { after }),
      );
    },
    copy: transferring(false),
    move: transferring(true),
    search: (query) => search(withoutClaims(startStep(forReading(scope), { calls: SEARCH_CALLS })), query),
    link: async (path, options = {}) => link(allowanceOf(path, options, scope.runtime.limits), options.expiresIn),
    zip: async (path = "") => zipDirectory(forReading(scope), parsePath(path)),
  };
}
