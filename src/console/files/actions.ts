import type { Workspace } from "../../client/index.ts";
import { ask } from "../parts/dialog.tsx";
import { announce } from "../parts/notice.tsx";
import { save } from "../parts/save.ts";
import { go, hrefWith } from "../state/place.ts";

export const pathOf = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);

export const closePreview = (): void => go(hrefWith({ file: undefined }));

/** By a short-lived link, so that the browser streams the file to disk itself. */
export function download(workspace: Workspace, path: string): Promise<void> {
  return announce("Starting the download…", async () => {
    save((await workspace.link(path, { download: true, expiresIn: 600 })).url);
    return undefined;
  });
}

export function copyLink(workspace: Workspace, path: string): Promise<void> {
  return announce("Signing a link…", async () => {
    const { url, expiresAt } = await workspace.link(path);
    const terms = `Anyone who has it can read this file until ${new Date(expiresAt).toLocaleTimeString()}.`;
    try {
      await navigator.clipboard.writeText(url);
      return `Link copied. ${terms}`;
    } catch {
      // A page served over plain HTTP has no clipboard.
      ask({
        title: "Copy this link",
        detail: terms,
        field: { label: "Link", value: url },
        verb: "Done",
        async run() {},
      });
      return undefined;
    }
  });
}

export function askForFolder(workspace: Workspace, parent: string): void {
  ask({
    title: parent ? `New folder in “${parent}”` : "New folder",
    field: { label: "Name" },
    verb: "Create",
    run: (name) => workspace.createDirectory(pathOf(parent, name)),
  });
}

export function askToDeleteFile(workspace: Workspace, path: string): void {
  ask({
    title: `Delete “${path}”?`,
    detail: "This cannot be undone.",
    verb: "Delete",
    destroys: true,
    run: () => workspace.delete(path).then(closePreview),
  });
}

export function askToDeleteFolder(workspace: Workspace, path: string): void {
  ask({
    title: `Delete “${path}”?`,
    detail: "Everything in this folder goes with it. This cannot be undone.",
    verb: "Delete",
    destroys: true,
    run: () => workspace.removeDirectory(path, { recursive: true }),
  });
}
