import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { Workspace } from "../../src/index.ts";

// A tree is each file's text by its path. A directory's text is "/", and an executable file's ends in "*".

export function inFolder(folder: string): Record<string, string> {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).map((entry) => {
    const place = join(entry.parentPath, entry.name);
    const text = entry.isFile() ? readFileSync(place, "utf8") + (lstatSync(place).mode & 0o100 ? "*" : "") : "/";
    return [relative(folder, place), text];
  });
  return Object.fromEntries(entries.filter(([path]) => !path.startsWith(".haversack-sync")));
}

export async function inBucket(files: Workspace): Promise<Record<string, string>> {
  const { entries } = await files.list("", { recursive: true, modes: true });
  const tree = {};
  for (const { name, type, executable } of entries) {
    tree[name] = type === "file" ? (await (await files.read(name)).text()) + (executable ? "*" : "") : "/";
  }
  return tree;
}
