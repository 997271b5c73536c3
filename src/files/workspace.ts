import type { Scope } from "../bucket/scope.ts";
import { inSteps } from "../contract/calls.ts";
import { falseIfKept } from "../contract/file-rules.ts";
import type { Workspace } from "../contract/files.ts";
import type { Link, LinkTarget } from "../contract/links.ts";
import { parseFilePath, parsePath } from "../contract/paths.ts";
import { readMany, writeMany } from "./batch.ts";
import { deleteFile, removeEmptyDirectory, removeTree } from "./delete.ts";
import { createDirectory } from "./directories.ts";
import { editFile } from "./edit.ts";
import { readLines } from "./line-window.ts";
import { allowanceOf } from "./link.ts";
import { listDirectory } from "./list.ts";
import { readFile, statFile } from "./read.ts";
import { search } from "./search.ts";
import { transfer } from "./transfer.ts";
import { openUploads } from "./uploads.ts";
import { writeFile } from "./write.ts";
import { zipDirectory } from "./zip.ts";

/** The workspace below a scope's prefix. Paths are parsed here, and nothing below checks them again. */
export function openWorkspace(
  scope: Scope,
  link: (allows: LinkTarget["allows"], expiresIn: number | undefined) => Promise<Link>,
): Workspace {
  const uploads = openUploads(scope);
  const transferring =
    (move: boolean): Workspace["copy"] =>
    async (from, to, options = {}) => {
      const order = { from: parsePath(from), to: parsePath(to), move, overwrite: options.overwrite === true };
      return inSteps(options, (cursor) => transfer(scope, order, cursor));
    };
  return {
    uploads,
    write: async (path, content, options = {}) => writeFile(scope, uploads, parseFilePath(path), content, options),
    writeMany: (files) => writeMany(scope, files),
    read: async (path, options = {}) => readFile(scope.bucket, parseFilePath(path), options),
    readMany: (paths) => readMany(scope, paths),
    readLines: async (path, options = {}) => readLines(scope, parseFilePath(path), options),
    stat: async (path) => statFile(scope.bucket, parseFilePath(path)),
    edit: async (path, edits, options) => editFile(scope, parseFilePath(path), edits, options?.ifVersion),
    delete: async (path) => deleteFile(scope, parseFilePath(path)),
    list: async (path = "", options = {}) => listDirectory(scope, parsePath(path), options),
    createDirectory: async (path) => createDirectory(scope, parsePath(path)),
    deleteDirectory: async (path) =>
      parsePath(path) !== "" && falseIfKept(removeEmptyDirectory(scope, parsePath(path))),
    async removeDirectory(path, options = {}) {
      if (options.recursive === true) return inSteps(options, (cursor) => removeTree(scope, parsePath(path), cursor));
      await removeEmptyDirectory(scope, parsePath(path));
      return {};
    },
    copy: transferring(false),
    move: transferring(true),
    search: (query) => search(scope, query),
    link: async (path, options = {}) => link(allowanceOf(path, options, scope.runtime.limits), options.expiresIn),
    zip: async (path = "") => zipDirectory(scope, parsePath(path)),
  };
}
