import { COPIES } from "../../contract/attachments.ts";
import type { DirectoryEntry, Workspace } from "../../contract/files.ts";
import { parsePath } from "../../contract/paths.ts";

/** The agent's copies of attachments. Those of later messages lie here too, so a share serves only the originals. */
const IN_COPIES = RegExp(`^${COPIES}/[0-9a-f]{8}(/|$)`);

const isAttachmentCopy = (path: string): boolean => IN_COPIES.test(parsePath(path));

/** A session's files, as a visitor reads them. */
export function sharedFiles(files: Workspace): Workspace {
  return {
    ...files,
    read: async (path, options) => (isAttachmentCopy(path) ? null : files.read(path, options)),
    stat: async (path) => (isAttachmentCopy(path) ? null : files.stat(path)),
    async list(path = "", { recursive, cursor } = {}) {
      if (isAttachmentCopy(path)) return null;
      const above = parsePath(path) && `${parsePath(path)}/`;
      const isShown = ({ name }: DirectoryEntry): boolean => !IN_COPIES.test(above + name);
      let page = await files.list(path, { recursive, cursor });
      const entries = page?.entries.filter(isShown) ?? [];
      // A cursor holds the last name of its page.
      while (page?.cursor !== undefined && !page.entries.slice(-1).some(isShown)) {
        page = await files.list(path, { recursive, cursor: page.cursor });
        entries.push(...(page?.entries.filter(isShown) ?? []));
      }
      return page && { ...page, entries };
    },
  };
}
