import type { Scope } from "../../bucket/scope.ts";
import { type Attachments, pathOfReference, type RawAttachments } from "../../contract/attachments.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { Workspace } from "../../contract/files.ts";
import { parseFilePath } from "../../contract/paths.ts";
import { attachmentsOver } from "../../wire/attachments.ts";
import type { linksTo } from "../links.ts";
import { contentsOf, filesIn, idAt } from "./contents.ts";
import { copyToFiles } from "./copies.ts";

const LINK_SECONDS = 24 * 3600;

function checked(input: string): string {
  const path = parseFilePath(input);
  if (idAt(path)) return path;
  throw new HaversackError("invalid_path", "An attachment's path is 32 hexadecimal digits, a slash and a name.");
}

/** Nothing here replaces or deletes a file. */
function createOnly({ write, read, stat, uploads }: Workspace): RawAttachments {
  // safeguard: attachment-immutable
  const once = { ifAbsent: true, ifVersion: undefined };
  return {
    read: async (path, options) => read(checked(path), options),
    stat: async (path) => stat(checked(path)),
    write: async (path, content, options) => write(checked(path), content, { ...options, ...once }),
    uploads: { ...uploads, start: async (path, options) => uploads.start(checked(path), { ...options, ...once }) },
  };
}

export function openAttachments(session: Scope, link: ReturnType<typeof linksTo>): Attachments {
  const { clock, limits } = session.runtime;
  return {
    ...attachmentsOver(createOnly(filesIn(contentsOf(session))), () => clock.nonce()),
    async links(references, { expiresIn = Math.min(LINK_SECONDS, limits.linkSeconds) } = {}) {
      const signing = references.map(async (reference) => {
        const signed = await link({ kind: "attachment", path: checked(pathOfReference(reference)) }, expiresIn);
        // No browser sends a fragment, and by it a link that a page sends back is known, expired or not.
        return { ...signed, url: `${signed.url}#${reference}` };
      });
      return Promise.all(signing);
    },
    copyToFiles: async (reference) => ({ path: await copyToFiles(session, checked(pathOfReference(reference))) }),
  };
}
