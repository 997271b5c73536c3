import type { Workspace } from "../../src/index.ts";

/** Every path in a small workspace, with its bytes or "directory". */
export async function treeOf(files: Workspace) {
  const { entries } = await files.list("", { recursive: true });
  const contentOf = async (name: string) => [...(await (await files.read(name)).bytes())];
  return Object.fromEntries(
    await Promise.all(entries.map(async ({ name, type }) => [name, type === "file" ? await contentOf(name) : type])),
  );
}
