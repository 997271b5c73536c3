import type { DirectoryEntry, ListOptions } from "../../contract/files.ts";
import { connectWorkspace, requireSession, type WorkspaceOptions } from "../connect.ts";
import { entriesIn, namesDirectory } from "../listing.ts";
import { print, sizeText, timeText } from "../output.ts";

function describe({ name, type, size, modifiedAt = "", invalid }: DirectoryEntry): string {
  const facts = `${(size === undefined ? "" : sizeText(size)).padStart(8)}  ${timeText(modifiedAt).padEnd(20)}`;
  return `${facts}  ${name}${type === "directory" ? "/" : ""}${invalid ? `\t(${invalid})` : ""}`;
}

export async function run(session: string, path = "", options: WorkspaceOptions & ListOptions): Promise<void> {
  const files = await connectWorkspace(session, options);
  const file = namesDirectory(path) ? null : await files.stat(path);
  if (file) {
    const { size, version, modifiedAt } = file;
    return print([{ name: file.path, type: "file", size, version, modifiedAt }], options, describe);
  }
  for await (const entries of entriesIn(files, path, options)) {
    if (!entries.length) await requireSession(session, options);
    await print(entries, options, describe);
  }
}
