import { mkdir, stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { HaversackError } from "../../contract/errors.ts";
import type { DirectoryEntry, FileContent } from "../../contract/files.ts";
import { parsePath } from "../../contract/paths.ts";
import { connectWorkspace, requireSession, type WorkspaceOptions } from "../connect.ts";
import { eachOf } from "../each.ts";
import { missing } from "../failure.ts";
import { entriesIn, namesDirectory } from "../listing.ts";
import { countText, printContent, report, sizeText } from "../output.ts";
import { showProgress } from "../progress.ts";
import { fileNameFor, placeBelow, save } from "../save.ts";

async function isFolder(target: string): Promise<boolean> {
  return namesDirectory(target) || Boolean((await stat(target).catch(() => undefined))?.isDirectory());
}

export async function run(
  session: string,
  given = "",
  target: string | undefined,
  options: WorkspaceOptions,
): Promise<void> {
  const files = await connectWorkspace(session, options);
  const path = parsePath(given);
  const name = posix.basename(path);
  const total = { files: 0, bytes: 0 };

  async function download(content: FileContent, file: string): Promise<void> {
    const size = await save(file, content.body, (bytes) => {
      total.bytes += bytes;
      showProgress(`${countText(total.files, "file")}, ${sizeText(total.bytes)}`);
    });
    total.files++;
    report({ path: content.path, file, size }, options, () => `${file}\t${sizeText(size)}`);
  }

  const content = namesDirectory(given) ? null : await files.read(path);
  if (target === "-") return printContent((content ?? missing("file", given)).body);
  if (content) return download(content, target && !(await isFolder(target)) ? target : join(target ?? ".", name));

  // Never the working folder unasked: an agent chose these names.
  const root = target ?? (name || fileNameFor(session));
  async function take({ name, type, invalid }: DirectoryEntry): Promise<void> {
    if (invalid) throw new HaversackError("invalid_path", invalid);
    const place = await placeBelow(root, name);
    if (type === "directory") await mkdir(place, { recursive: true });
    else await download((await files.read(`${path}/${name}`)) ?? missing("file", name), place);
  }
  for await (const entries of entriesIn(files, given, { recursive: true })) {
    if (!entries.length) await requireSession(session, options);
    await mkdir(root, { recursive: true });
    await eachOf(entries, (entry) => entry.name, take);
  }
}
