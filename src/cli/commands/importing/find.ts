import { readdir, stat } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { HaversackError } from "../../../contract/errors.ts";
import { reportFailure } from "../../failure.ts";
import { countText, warn } from "../../output.ts";
import { isJsonlName } from "../paths.ts";
import { type Address, addressByFolders, addressByName, type Found, pathOf } from "./layouts.ts";

export type Placed = Address & { file: string };

/** Histories in a form that cannot be read, and what to do about each. */
const UNREADABLE = [
  [/\.jsonl\.zstd$/, "It is compressed. Unpack it first, as zstd -d --rm does."],
  [/\.msgpack$/, "It is MessagePack. Load it with Agent Framework, and save it as JSON."],
] as const;

/** Hidden files include the "._chat.jsonl" that macOS leaves beside a copy. */
const isHidden = (name: string): boolean => name.startsWith(".");

export function noteLeftOut(path: string, reason: string, { json }: { json?: boolean }): void {
  warn(json ? JSON.stringify({ leftOut: path, reason }) : `haversack: left out ${path}: ${reason}`);
}

const foundIn = (names: ReadonlySet<string>, file: string): Found => ({
  file,
  path: pathOf(file),
  isBeside: (name) => names.has(name),
});

/** The address of a file that was named by itself. */
export async function placeFile(file: string): Promise<Placed> {
  const found = foundIn(new Set(await readdir(dirname(file)).catch(() => [])), file);
  return { ...(addressByFolders(found) ?? addressByName(found)), file, user: undefined };
}

/** The histories in a folder, and in those of its subfolders that a framework laid out. The rest are named. */
export async function placeFolder(root: string, options: { json?: boolean }): Promise<Placed[]> {
  const placed: Placed[] = [];

  function place(found: Found, isTop: boolean): boolean {
    try {
      const address = addressByFolders(found) ?? (isTop ? addressByName(found) : undefined);
      // What is imported belongs to one user, whatever its own folder and those above it are called.
      const isInside = relative(root, found.file).split(/[/\\]/).length > (address?.agent ? 4 : 2);
      if (address) placed.push({ ...address, file: found.file, user: isInside ? address.user : undefined });
      return address !== undefined;
    } catch (error) {
      reportFailure(error, found.file);
      return true;
    }
  }

  async function visit(folder: string): Promise<void> {
    const entries = (await readdir(folder, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
    const names = new Set(entries.map(({ name }) => name));
    let unknown = 0;
    for (const entry of entries) {
      const [name, path] = [entry.name, join(folder, entry.name)];
      if (entry.isDirectory()) {
        if (name !== ".git" && name !== "node_modules") await visit(path).catch((error) => reportFailure(error, path));
      } else if (entry.isSymbolicLink() && (await stat(path).catch(() => null))?.isDirectory()) {
        noteLeftOut(path, "it is a link to a folder. Import it by itself.", options);
      } else if (!isHidden(name)) {
        const advice = UNREADABLE.find(([pattern]) => pattern.test(name))?.[1];
        const isUnpacked = names.has(basename(name, ".zstd")) && name.endsWith(".zstd");
        if (advice && !isUnpacked) reportFailure(new HaversackError("not_supported", advice), path);
        if (isJsonlName(name) && !place(foundIn(names, path), resolve(folder) === resolve(root))) unknown++;
      }
    }
    if (unknown) {
      const files = countText(unknown, "JSONL file");
      noteLeftOut(folder, `it holds ${files} in no layout that is known. Import it by itself.`, options);
    }
  }

  await visit(root);
  return placed;
}
