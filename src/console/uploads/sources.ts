import { useState } from "preact/hooks";
import { announce } from "../parts/notice.tsx";
import { refresh } from "../state/query.ts";
import { startUpload, type Target } from "./queue.ts";

export const pathOf = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);

/** Opens the browser's chooser. */
export function chooseUploads(target: Target, folder: string, kind: "files" | "folder"): void {
  const settings = { type: "file", multiple: true, webkitdirectory: kind === "folder" };
  const input = Object.assign(document.createElement("input"), settings);
  input.addEventListener("change", () => {
    for (const file of input.files ?? [])
      void startUpload(target, pathOf(folder, file.webkitRelativePath || file.name), file);
  });
  input.click();
}

/** Uploads a dropped file, or a folder with all that is in it. */
async function uploadEntry(target: Target, folder: string, entry: FileSystemEntry): Promise<void> {
  const path = pathOf(folder, entry.name);
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return void startUpload(target, path, file);
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const next = (): Promise<FileSystemEntry[]> => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  let batch = await next();
  if (!batch.length) await target.workspace.createDirectory(path).then(refresh);
  for (; batch.length; batch = await next()) for (const child of batch) await uploadEntry(target, path, child);
}

const holdsFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false;

/** Dropping on a folder of the tree means that folder; anywhere else, the root. */
const folderUnder = ({ target }: DragEvent): string =>
  (target as Element).closest<HTMLElement>("[data-folder]")?.dataset.folder ?? "";

type Handlers = Record<"onDragOver" | "onDragLeave" | "onDrop", (event: DragEvent) => void>;

/** The handlers of an element that takes dropped files, and the folder that they are being held over. */
export function useDropZone(target: Target): { over: string | undefined; handlers: Handlers } {
  const [over, setOver] = useState<string>();

  function onDrop(event: DragEvent): void {
    setOver(undefined);
    const folder = folderUnder(event);
    // The items can be read only during the event.
    const items = Array.from(event.dataTransfer?.items ?? [], (item) => item.webkitGetAsEntry() ?? item.getAsFile());
    void announce("Reading what was dropped…", async () => {
      for (const item of items) {
        if (item instanceof File) void startUpload(target, pathOf(folder, item.name), item);
        else if (item) await uploadEntry(target, folder, item);
      }
      return undefined;
    });
  }

  const onDragOver = (event: DragEvent): void => setOver(holdsFiles(event) ? folderUnder(event) : undefined);
  return { over, handlers: { onDragOver, onDragLeave: () => setOver(undefined), onDrop } };
}
