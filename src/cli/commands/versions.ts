import type { FileChange, FileVersion } from "../../contract/versions.ts";
import { pages } from "../../wire/steps.ts";
import { connectWorkspace, requireSession, type WorkspaceOptions } from "../connect.ts";
import { EXIT, missing } from "../failure.ts";
import { print, printContent, sizeText, timeText, warn } from "../output.ts";

export async function changes(
  session: string,
  label: string,
  options: WorkspaceOptions & { diff?: boolean },
): Promise<void> {
  const files = await connectWorkspace(session, options);
  const { diff = false, json } = options;
  const describe = ({ kind, path }: FileChange): string => `${kind.padEnd(8)}  ${path}`;
  let count = 0;
  for await (const page of pages((cursor) => files.changes(label, { cursor, diff }))) {
    count += page.changes.length;
    for (const change of page.changes) {
      await (change.diff && !json ? printContent(change.diff) : print([change], options, describe));
    }
  }
  if (count > 0) return;
  await requireSession(session, options);
  warn(`No change is noted under "${label}".`);
}

type Revert = (session: string, label: string, options: WorkspaceOptions & { force?: boolean }) => Promise<void>;

function reverting(action: "undo" | "redo"): Revert {
  return async (session, label, options) => {
    const files = await connectWorkspace(session, options);
    const { restored, conflicts } = await files[action](label, { force: options.force });
    if (options.json) await print([{ restored, conflicts }], options);
    else await print(restored, options, (path) => `Restored ${path}`);
    for (const path of conflicts) warn(`Left ${path}: it was changed or deleted since, or something is in its way.`);
    if (conflicts.length > 0) process.exitCode = EXIT.failed;
    if (restored.length + conflicts.length > 0) return;
    await requireSession(session, options);
    warn(`There is nothing to ${action} under "${label}".`);
  };
}

export const undo: Revert = reverting("undo");
export const redo: Revert = reverting("redo");

export async function versions(
  session: string,
  path: string,
  version: string | undefined,
  options: WorkspaceOptions,
): Promise<void> {
  const files = await connectWorkspace(session, options);
  if (version !== undefined)
    return printContent(((await files.read(path, { version })) ?? missing("version", version)).body);
  const describe = ({ size, replacedAt, label, version }: FileVersion): string =>
    `${sizeText(size).padStart(8)}  ${timeText(replacedAt)}  ${label}\t${version}`;
  for await (const page of pages((cursor) => files.versions(path, { cursor }))) {
    if (page.versions.length === 0) await requireSession(session, options);
    await print(page.versions, options, describe);
  }
}
