import { createHash } from "node:crypto";
import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { messageOf } from "../contract/errors.ts";
import type { DirectoryEntry, Workspace } from "../contract/files.ts";
import { inParallel } from "../files/parallel.ts";
import { ancestorsOf, directoryPrefix, faultInName } from "../files/paths.ts";
import { pages } from "../wire/steps.ts";
import { gather } from "../wire/streams.ts";
import { type Folder, factsOf, hashOf } from "./folder.ts";
import { statIfAny } from "./local-names.ts";
import { IGNORE_FILE, Rules } from "./rules.ts";
import type { LocalFile, Side, StoredFile, SyncedFile, SyncOptions, SyncReport, Tree } from "./types.ts";
import { DIRECTORY, fileAt } from "./types.ts";

/** Both sides, without what is ignored. */
export interface Survey {
  local: Side<LocalFile>;
  stored: Side<StoredFile>;
  skipped: SyncReport["skipped"];
  failed: SyncReport["failed"];
}

export async function listAll(files: Workspace): Promise<DirectoryEntry[]> {
  const all: DirectoryEntry[] = [];
  const page = async (cursor?: string): Promise<{ entries: DirectoryEntry[]; cursor?: string }> =>
    (await files.list("", { recursive: true, modes: true, cursor })) ?? { entries: [] };
  for await (const { entries } of pages(page)) all.push(...entries);
  return all;
}

export async function hashOfPieces(pieces: AsyncIterable<Uint8Array>): Promise<string> {
  const hash = createHash("md5");
  for await (const piece of pieces) hash.update(piece);
  return hash.digest("hex");
}

export const isWithin = (paths: ReadonlySet<string>, path: string): boolean =>
  paths.size > 0 && [...ancestorsOf(path), path].some((each) => paths.has(each));

interface Sources {
  files: Workspace;
  folder: Folder;
  listing: readonly DirectoryEntry[];
  synced: Tree<SyncedFile>;
}

/** An ignore file that is about to be pulled counts already, so that nothing which it covers moves beside it. */
function rulesOf({ files, folder, listing, synced }: Sources, { ignore = [], direction }: SyncOptions): Rules {
  const listed = listing.filter(({ name }) => name.endsWith(IGNORE_FILE) && direction !== "push");
  const versions = new Map(listed.map(({ name, version }) => [name, version]));
  const decode = (bytes?: Uint8Array): string => new TextDecoder().decode(bytes);
  return new Rules(ignore, async (path) => {
    const isReal = ancestorsOf(path).every((directory) => statIfAny(folder.placeOf(directory))?.isDirectory());
    const found = isReal ? statIfAny(folder.placeOf(path)) : undefined;
    const own = found?.isFile() ? await gather(folder.read(path, factsOf(found))) : undefined;
    const [base, version] = [fileAt(synced, path), versions.get(path)];
    if (!version || (own && version === base?.version)) return decode(own);
    const theirs = decode(await (await files.read(path))?.bytes());
    return own && hashOf(own) !== base?.hash ? `${decode(own)}\n${theirs}` : theirs;
  });
}

async function scanFolder({ folder, synced }: Sources, rules: Rules, survey: Survey): Promise<void> {
  const { tree, leftOut } = survey.local;
  const unread: [string, Omit<LocalFile, "hash">][] = [];
  function leaveOut(list: Survey["skipped"], path: string, reason: string): void {
    tree.delete(path);
    leftOut.add(path);
    list.push({ path, reason });
  }

  async function scan(directory: string, names: string[]): Promise<void> {
    const forms = new Map<string, number>();
    for (const name of names) forms.set(name.normalize(), (forms.get(name.normalize()) ?? 0) + 1);
    for (const name of names.sort()) {
      const path = directoryPrefix(directory) + name.normalize();
      if (name !== posix.basename(path)) folder.spellings.set(path, name);
      const found = statIfAny(join(folder.placeOf(directory), name));
      const fault =
        (forms.get(name.normalize()) === 1 ? faultInName(path) : "Two names differ only in their Unicode form.") ??
        (!found && name.includes("\ufffd") ? "Its name is not UTF-8." : undefined) ??
        (found && !found.isFile() && !found.isDirectory() ? "It is a link or a special file." : undefined);
      if (await rules.ignores(path, !!found?.isDirectory())) leftOut.add(path);
      else if (fault) leaveOut(survey.skipped, path, fault);
      else if (found?.isFile()) unread.push([path, factsOf(found)]);
      else if (found) {
        tree.set(path, DIRECTORY);
        const inner = await readdir(folder.placeOf(path)).catch((error: unknown) =>
          leaveOut(survey.failed, path, messageOf(error)),
        );
        if (inner) await scan(path, inner);
      }
    }
  }

  if (statIfAny(folder.root)) await scan("", await readdir(folder.root));
  await inParallel(unread, async ([path, facts]) => {
    const base = fileAt(synced, path);
    try {
      const hash = base?.stamp === facts.stamp ? base.hash : await hashOfPieces(folder.read(path, facts));
      tree.set(path, { ...facts, hash });
    } catch (error) {
      leaveOut(survey.failed, path, messageOf(error));
    }
  });
}

async function sortListing(listing: readonly DirectoryEntry[], rules: Rules, survey: Survey): Promise<void> {
  const { tree, leftOut } = survey.stored;
  for (const { name: path, type, size = 0, version = "", executable = false } of listing) {
    if (isWithin(leftOut, path)) continue;
    // The service is not trusted with where files go.
    const fault = faultInName(path) ?? (tree.has(path) ? "It is both a file and a directory." : undefined);
    if (fault) survey.skipped.push({ path, reason: fault });
    if (fault || isWithin(survey.local.leftOut, path) || (await rules.ignores(path, type === "directory"))) {
      leftOut.add(path);
    } else tree.set(path, type === "file" ? { size, version, executable } : DIRECTORY);
  }
}

export async function surveyBoth(sources: Sources, options: SyncOptions): Promise<Survey> {
  const survey: Survey = {
    local: { tree: new Map(), leftOut: new Set() },
    stored: { tree: new Map(), leftOut: new Set() },
    skipped: [],
    failed: [],
  };
  const rules = rulesOf(sources, options);
  await scanFolder(sources, rules, survey);
  await sortListing(sources.listing, rules, survey);
  for (const { tree } of [survey.local, survey.stored]) {
    for (const path of tree.keys()) if (isWithin(survey.stored.leftOut, path)) tree.delete(path);
  }
  return survey;
}
