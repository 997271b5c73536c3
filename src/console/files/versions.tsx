import type { VNode } from "preact";
import type { FileInfo, FileVersion, Workspace } from "../../client/index.ts";
import { systemClock } from "../../wire/clock.ts";
import { Choice } from "../parts/choice.tsx";
import { ask } from "../parts/dialog.tsx";
import { sizeOf } from "../parts/measures.tsx";
import { address, go, hrefWith } from "../state/address.ts";
import type { Paged } from "../state/query.ts";

const MORE = "more";

/** Chooses among the file as it is now and what tracked changes have replaced. */
export function VersionChoice({ versions }: { versions: Paged<FileVersion> }): VNode | null {
  const { file, version = "" } = address.use();
  if (!versions.data?.length) return null;
  const earlier = versions.data.map(({ version, replacedAt, size }): [string, string] => [
    version,
    `Until ${new Date(replacedAt).toLocaleString()} (${sizeOf(size)})`,
  ]);
  const options: [string, string][] = [["", "Current"], ...earlier];
  if (versions.more) options.push([MORE, "Earlier ones…"]);
  const choose = (chosen: string): void =>
    chosen === MORE ? versions.more?.() : go(hrefWith({ file, version: chosen || undefined }));
  return <Choice label="Version" value={version} options={options} onChoose={choose} />;
}

/** It replaces only the file that the page knew of, and keeps that as a version too. */
export function askToRestore(workspace: Workspace, path: string, earlier: FileVersion, current: FileInfo | null): void {
  ask({
    title: `Restore this version of “${path}”?`,
    detail: current ? "The current file is kept as a version." : undefined,
    verb: "Restore",
    async run() {
      const { version, size, contentType } = earlier;
      const content = await workspace.read(path, { version });
      if (!content) throw new Error("This version is no longer kept.");
      const terms = current ? { ifVersion: current.version } : { ifAbsent: true };
      await workspace
        .track(`restore-${systemClock.nonce()}`)
        .write(path, content.body, { ...terms, size, contentType });
      go(hrefWith({ file: path }));
    },
  });
}
