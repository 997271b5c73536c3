import * as fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Workspace } from "../../../src/contract/files.ts";
import type { Site } from "../../support/ways.ts";
import { temporaryFolder } from "../folder.ts";
import { freshSession, namesIn } from "../workspaces.ts";

const path = fc.array(fc.constantFrom("a", "a.b", "é"), { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));

const KINDS = [
  "write",
  "write",
  "write",
  "append",
  "mkdir",
  "mkdir",
  "unlink",
  "rmdir",
  "rmtree",
  "copy",
  "move",
] as const;

const step = fc.record({ kind: fc.constantFrom(...KINDS), path, to: path, text: fc.string({ maxLength: 3 }) });

type Step = typeof step extends fc.Arbitrary<infer T> ? T : never;

function perform(files: Workspace, { kind, path, to, text }: Step): Promise<unknown> {
  if (kind === "write") return files.write(path, text);
  if (kind === "append") return files.edit(path, [{ append: text }]);
  if (kind === "mkdir") return files.createDirectory(path);
  if (kind === "unlink") return files.delete(path);
  if (kind === "rmdir") return files.deleteDirectory(path);
  if (kind === "rmtree") return files.removeDirectory(path, { recursive: true });
  return files[kind](path, to);
}

/** A real folder. Its one difference from any other is that a directory nobody created goes with its last file. */
function folderModel(root: string) {
  const created = new Set<string>();
  const at = (path: string) => join(root, path);
  const all = () => (fs.readdirSync(root, { recursive: true }) as string[]).sort();
  const isDirectory = (path: string) => fs.statSync(at(path)).isDirectory();
  const makeParent = (path: string) => fs.mkdirSync(dirname(at(path)), { recursive: true });

  function copy(from: string, to: string) {
    const taken = fs.existsSync(at(to)) && !(isDirectory(from) && isDirectory(to) && !fs.readdirSync(at(to)).length);
    if (taken || `${to}/`.startsWith(`${from}/`)) throw new Error("The destination is taken.");
    makeParent(to);
    fs.cpSync(at(from), at(to), { recursive: true });
    for (const each of [...created]) if (`${each}/`.startsWith(`${from}/`)) created.add(to + each.slice(from.length));
  }

  function run({ kind, path, to, text }: Step) {
    if (kind === "write" || kind === "append") {
      makeParent(path);
      fs.writeFileSync(at(path), text, { flag: kind === "write" ? "w" : "a" });
    } else if (kind === "mkdir") {
      fs.mkdirSync(at(path), { recursive: true });
      for (let each = path; each !== "."; each = dirname(each)) created.add(each);
    } else if (kind === "unlink") fs.unlinkSync(at(path));
    else if (kind === "rmdir") fs.rmdirSync(at(path));
    else if (kind === "rmtree") fs.rmSync(isDirectory(path) ? at(path) : `${at(path)}/none`, { recursive: true });
    else {
      copy(path, to);
      if (kind === "move") fs.rmSync(at(path), { recursive: true });
    }
  }

  return {
    perform(step: Step) {
      try {
        run(step);
        return true;
      } catch {
        return false;
      } finally {
        for (const each of created) if (!fs.existsSync(at(each))) created.delete(each);
        for (const each of all().reverse()) {
          if (isDirectory(each) && !created.has(each) && !fs.readdirSync(at(each)).length) fs.rmdirSync(at(each));
        }
      }
    },
    names: () => all().map((each) => (isDirectory(each) ? `${each}/` : each)),
    read: (path: string) => fs.readFileSync(at(path), "utf8"),
  };
}

export function modelBehaviour(site: Site) {
  test("random operations succeed and fail as on disk, and leave the same tree", async () => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 30, maxLength: 30 }), async (steps) => {
      const { files } = freshSession(site);
      const model = folderModel(temporaryFolder());
      for (const step of steps) {
        const done = await perform(files, step).then(
          (result) => result !== false,
          (error) => (error.status < 500 ? false : Promise.reject(error)),
        );
        expect([done, (await namesIn(files)).sort()]).toEqual([model.perform(step), model.names().sort()]);
      }
      const paths = model.names().filter((name) => !name.endsWith("/"));
      const texts = (await files.readMany(paths)).map((file) => new TextDecoder().decode(file?.content));
      expect(texts).toEqual(paths.map(model.read));
    });
    // Only memory is quick enough for many runs.
    await fc.assert(property, {
      seed: 7,
      numRuns: site.bucket.identity.startsWith("memory") ? 15 : 1,
      endOnFailure: true,
    });
  });
}
