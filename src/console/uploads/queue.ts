import pLimit from "p-limit";
import { type FileInfo, hasCode, type User, type Workspace } from "../../client/index.ts";
import { PART_BYTES } from "../../wire/upload.ts";
import { tell } from "../parts/notice.tsx";
import { refresh } from "../state/query.ts";
import { signal } from "../state/signal.ts";

/** Where uploads go: a workspace, and the address at which it is on the screen. */
export interface Target {
  workspace: Workspace;
  user: User;
  session?: string;
  area?: string;
}

export interface Upload {
  target: Target;
  path: string;
  file: File;
  /** The version that the user has agreed to replace. */
  replaces?: string;
  stop: AbortController;
  /** Undefined until it has its turn. */
  sent?: number;
  error?: unknown;
  /** The file that is in its way. */
  existing?: FileInfo;
}

/** A browser has six connections to a host, and the rest of the page needs some. */
const inTurn = pLimit(2);

/** Those that wait, run or have failed. */
const pending = new Set<Upload>();
export const uploads = signal({ pending });
const changed = (): void => uploads.set({ pending });

addEventListener("beforeunload", (event) => {
  if ([...pending].some(({ error }) => !error)) event.preventDefault();
});

/** One that is under way stays until it is known whether it was stored. */
export function cancel(upload: Upload): void {
  upload.stop.abort();
  if (upload.sent === undefined || upload.error) pending.delete(upload);
  changed();
}

/** Ends the uploads to this session, or all, and says no more of them. */
export function dropUploads(session?: string): void {
  for (const upload of pending) {
    if (session !== undefined && upload.target.session !== session) continue;
    upload.stop.abort();
    pending.delete(upload);
  }
  changed();
}

async function send(upload: Upload): Promise<void> {
  const { target, path, file, replaces, stop } = upload;
  function onProgress(sent: number): void {
    upload.sent = sent;
    changed();
  }
  stop.signal.throwIfAborted();
  onProgress(0);
  // Parts can be given up. Breaking off the request that stores the file would only hide whether it did.
  const signal = file.size > PART_BYTES ? stop.signal : undefined;
  await target.workspace.write(path, file, { ifAbsent: !replaces, ifVersion: replaces, signal, onProgress });
  if (!stop.signal.aborted || !pending.has(upload)) return;
  tell(`It was too late to cancel: “${path}” has been ${replaces ? "replaced" : "uploaded"}.`, "failed");
}

/** A file that is already there is replaced only when the user says so, and only in the version that they were told of. */
export async function startUpload(target: Target, path: string, file: File, replaces?: string): Promise<void> {
  const upload: Upload = { target, path, file, replaces, stop: new AbortController() };
  pending.add(upload);
  changed();
  try {
    await inTurn(send, upload);
    pending.delete(upload);
  } catch (error) {
    if (hasCode(error, "precondition_failed"))
      upload.existing = (await target.workspace.stat(path).catch(() => null)) ?? undefined;
    upload.error = error;
    if (upload.stop.signal.aborted && !hasCode(error, "outcome_unknown")) pending.delete(upload);
  }
  changed();
  if (!inTurn.pendingCount) refresh();
}

/** Sends it again: over the file that was in its way, if there was one. */
export function sendAgain(upload: Upload): void {
  const { target, path, file, existing, replaces, error } = upload;
  cancel(upload);
  void startUpload(target, path, file, hasCode(error, "precondition_failed") ? existing?.version : replaces);
}
