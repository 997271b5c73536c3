import pLimit from "p-limit";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { hasCode, type Workspace } from "../../client/index.ts";
import { messageOf } from "../../contract/errors.ts";
import { Action } from "../parts/icon.tsx";
import { countOf, sizeOf } from "../parts/measures.tsx";
import { announce } from "../parts/notice.tsx";
import { refresh } from "../state/query.ts";
import { signal } from "../state/signal.ts";

export const pathOf = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);

const MAX_SHOWN = 4;

/** A browser has six connections to a host, and the rest of the page needs some. */
const inTurn = pLimit(2);

interface Upload {
  workspace: Workspace;
  path: string;
  file: File;
  stop: AbortController;
  sent: number;
  error?: unknown;
}

/** Those that wait, run or have failed. */
const pending = new Set<Upload>();
const uploads = signal({ pending });
const changed = (): void => uploads.set({ pending });

addEventListener("beforeunload", (event) => {
  if ([...pending].some(({ error }) => !error)) event.preventDefault();
});

function forget(upload: Upload): void {
  upload.stop.abort();
  pending.delete(upload);
  changed();
}

/** A file that is already there is replaced only when the user says so. */
async function startUpload(workspace: Workspace, path: string, file: File, replace = false): Promise<void> {
  const upload: Upload = { workspace, path, file, stop: new AbortController(), sent: 0 };
  function onProgress(sent: number): void {
    upload.sent = sent;
    changed();
  }
  pending.add(upload);
  changed();
  try {
    await inTurn(() => workspace.write(path, file, { ifAbsent: !replace, signal: upload.stop.signal, onProgress }));
    forget(upload);
  } catch (error) {
    upload.error = error;
    changed();
  }
  if (!inTurn.pendingCount) refresh();
}

/** Opens the browser's file chooser. */
export function chooseUploads(workspace: Workspace, folder: string): void {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.addEventListener("change", () => {
    for (const file of input.files ?? []) void startUpload(workspace, pathOf(folder, file.name), file);
  });
  input.click();
}

function UploadToast({ upload }: { upload: Upload }): VNode {
  const { workspace, path, file, sent, error } = upload;
  const exists = hasCode(error, "precondition_failed");
  const fault = exists ? "A file of this name is already there." : error && messageOf(error);

  function again(): void {
    forget(upload);
    void startUpload(workspace, path, file, exists);
  }

  return (
    <div class={error ? "toast failed" : "toast"}>
      <div>
        <strong class="clipped">{path}</strong>
        <small>{fault || `Uploading ${sent ? `${sizeOf(sent)} of ` : ""}${sizeOf(file.size)}`}</small>
        {!error && <progress aria-label={`Uploading ${path}`} max={file.size} {...(sent > 0 && { value: sent })} />}
      </div>
      {!!error && (
        <button type="button" onClick={again}>
          {exists ? "Replace" : "Try again"}
        </button>
      )}
      <Action icon="close" label={error ? "Dismiss" : "Cancel upload"} onClick={() => forget(upload)} />
    </div>
  );
}

export function Uploads(): VNode {
  const all = [...uploads.use().pending];
  const rest = all.splice(MAX_SHOWN);
  return (
    <>
      {all.map((upload) => (
        <UploadToast key={upload} upload={upload} />
      ))}
      {rest.length > 0 && (
        <div class="toast">
          <p>and {countOf(rest.length)} more</p>
          <Action icon="close" label="Cancel the rest" onClick={() => rest.forEach(forget)} />
        </div>
      )}
    </>
  );
}

/** Uploads a dropped file, or a folder with all that is in it. */
async function uploadEntry(workspace: Workspace, folder: string, entry: FileSystemEntry): Promise<void> {
  const path = pathOf(folder, entry.name);
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return void startUpload(workspace, path, file);
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const next = (): Promise<FileSystemEntry[]> => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  let batch = await next();
  if (!batch.length) await workspace.createDirectory(path).then(refresh);
  for (; batch.length; batch = await next()) for (const child of batch) await uploadEntry(workspace, path, child);
}

const holdsFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false;

/** Dropping on a folder of the tree means that folder; anywhere else, the root. */
const folderUnder = ({ target }: DragEvent): string =>
  (target as Element).closest<HTMLElement>("[data-folder]")?.dataset.folder ?? "";

type Handlers = Record<"onDragOver" | "onDragLeave" | "onDrop", (event: DragEvent) => void>;

/** The handlers of an element that takes dropped files, and the folder that they are being held over. */
export function useDropZone(workspace: Workspace): { over: string | undefined; handlers: Handlers } {
  const [over, setOver] = useState<string>();

  function onDrop(event: DragEvent): void {
    setOver(undefined);
    const folder = folderUnder(event);
    // The items can be read only during the event.
    const items = Array.from(event.dataTransfer?.items ?? [], (item) => item.webkitGetAsEntry() ?? item.getAsFile());
    void announce("Reading what was dropped…", async () => {
      for (const item of items) {
        if (item instanceof File) void startUpload(workspace, pathOf(folder, item.name), item);
        else if (item) await uploadEntry(workspace, folder, item);
      }
      return undefined;
    });
  }

  const onDragOver = (event: DragEvent): void => setOver(holdsFiles(event) ? folderUnder(event) : undefined);
  return { over, handlers: { onDragOver, onDragLeave: () => setOver(undefined), onDrop } };
}
