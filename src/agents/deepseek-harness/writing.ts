import {
  type FsEditOutcome,
  type FsEditRequest,
  FsError,
  FsVersion,
  type FsWriteIntent,
  type FsWriteOutcome,
} from "@deepseek-ai/dsh-fs";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { FileContent, Workspace } from "../../contract/files.ts";
import { DEFAULT_LIMITS } from "../../contract/limits.ts";
import type { Clock } from "../../wire/clock.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { checkSignal } from "./failures.ts";
import { refuseOver, wholeText } from "./reading.ts";

/** A file that may be written. */
export interface Destination {
  files: Workspace;
  path: string;
  clock: Clock;
  signal?: AbortSignal;
}

const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

const stale = (path: string): FsError =>
  new FsError(`"${path}" has changed or gone since it was read.`, "FS_STALE_VERSION");

/** The text that the harness makes its diff from. */
async function basisOf(file: FileContent, signal?: AbortSignal): Promise<string> {
  await refuseOver(file, DEFAULT_LIMITS.textBytes);
  return withLf(await wholeText(file, signal));
}

function noBasis(error: unknown): null {
  if (error instanceof FsError && (error.code === "FS_NOT_TEXT" || error.code === "FS_TOO_LARGE")) return null;
  throw error;
}

/** The harness shows what a change replaced, so each is made on the version just read, or else begun again. */
function onCurrentFile<T>(
  { files, path, clock, signal }: Destination,
  version: string | undefined,
  change: (file: FileContent | null) => Promise<T>,
): Promise<T> {
  return retry(clock, async () => {
    checkSignal(signal);
    const file = await files.read(path);
    if (version !== undefined && file?.version !== version) {
      await file?.body.cancel();
      throw stale(path);
    }
    return change(file).catch((error: unknown) => {
      if (!hasCode(error, "precondition_failed", "already_exists")) throw error;
      return new TryAgain(new HaversackError("contended", `Other writers kept changing "${path}".`, { path }));
    });
  });
}

export function writeText(to: Destination, content: string, intent?: FsWriteIntent): Promise<FsWriteOutcome> {
  const { files, path, signal } = to;
  return onCurrentFile(to, intent?.kind === "replaceIfVersion" ? intent.version : undefined, async (file) => {
    if (file && intent?.kind === "createIfAbsent") {
      await file.body.cancel();
      throw new FsError(`"${path}" exists, and has not been read.`, "FS_NOT_OBSERVED");
    }
    const before = file && (await basisOf(file, signal).catch(noBasis));
    checkSignal(signal);
    const { version } = await files.write(path, content, file ? { ifVersion: file.version } : { ifAbsent: true });
    return { operation: file ? "update" : "create", version: FsVersion(version), before, after: withLf(content) };
  });
}

export async function editText(to: Destination, edit: FsEditRequest, expected?: string): Promise<FsEditOutcome> {
  const { files, path, signal } = to;
  const [oldText, newText] = [withLf(edit.oldString), withLf(edit.newString)];
  if (!oldText) throw new FsError("The text to replace is empty.", "FS_EDIT_NOT_FOUND");
  return onCurrentFile(to, expected, async (file) => {
    if (!file) throw stale(path);
    const before = await basisOf(file, signal);
    checkSignal(signal);
    const edits = [{ oldText, newText, replaceAll: edit.replaceAll }];
    const { version } = await files.edit(path, edits, { ifVersion: file.version });
    return { version: FsVersion(version), before, after: before.replaceAll(oldText, () => newText) };
  });
}
