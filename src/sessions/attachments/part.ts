import type { Scope } from "../../bucket/scope.ts";
import { cleanUpWorkspace } from "../../files/cleanup.ts";
import { planDirectory, type ZipEntry, type ZipPlan } from "../../files/zip.ts";
import { FILES, RELEASED } from "../../layout/keys.ts";
import { SESSION_PARTS } from "../../layout/parts.ts";
import { contentsOf } from "./contents.ts";
import { sweepAttachments } from "./removal.ts";

/** They are listed again when the logs have been read, so that none is missing which a zipped message names. */
export async function planAttachments(session: Scope): Promise<ZipPlan> {
  const plan = (): Promise<ZipPlan> => planDirectory(contentsOf(session), "", SESSION_PARTS.attachments);
  const { calls, heldBytes } = await plan();
  async function* entries(): AsyncGenerator<ZipEntry> {
    yield* (await plan()).entries();
  }
  return { calls: calls + 1, heldBytes, entries };
}

export async function sweepAttachmentsFolder(
  session: Scope,
  folder: string,
  dryRun: boolean,
): Promise<{ orphans: number }> {
  if (![FILES, RELEASED].includes(`${folder}/`)) return cleanUpWorkspace(contentsOf(session), { dryRun });
  // One visit covers both folders, so the notes call for one of their own only when no attachment is left.
  const isCovered =
    `${folder}/` === RELEASED &&
    (await contentsOf(session).bucket.list({ prefix: FILES, limit: 1 })).objects.length > 0;
  return { orphans: isCovered ? 0 : await sweepAttachments(session, dryRun) };
}
