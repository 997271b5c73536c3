import assert from "node:assert/strict";
import { type Files, FOLDER, files, NEEDLE, pathOf, text } from "../inputs.ts";
import type { Scenario } from "../runner.ts";
import { seeded, witness, workspace } from "./seeded.ts";

const FIRST = pathOf(0);

const holdingNeedle = (all: Files): string[] => Object.keys(all).filter((path) => all[path]?.includes(NEEDLE));

export const read = (bytes: number): Scenario => ({
  needs: ["read"],
  async run(contender, runs) {
    const { id, files } = await workspace(contender, 1, bytes);
    const calls = contender.open(id);
    for (const time of runs) assert.equal(await time(() => calls.read(FIRST)), files[FIRST]);
  },
});

export const stat = (): Scenario => ({
  needs: ["stat"],
  async run(contender, runs) {
    const { id, files } = await workspace(contender, 1);
    const calls = contender.open(id);
    for (const time of runs) assert.equal(await time(() => calls.stat(FIRST)), Buffer.byteLength(files[FIRST] ?? ""));
  },
});

export const list = (count: number): Scenario => ({
  needs: ["list"],
  async run(contender, runs) {
    const { id, files } = await workspace(contender, count);
    const calls = contender.open(id);
    for (const time of runs) assert.deepEqual(await time(() => calls.list(FOLDER)), Object.keys(files));
  },
});

/** A new file, two directories down. */
export const write = (bytes: number): Scenario => ({
  needs: ["write"],
  async run(contender, runs) {
    const id = crypto.randomUUID();
    const calls = contender.open(id);
    await calls.write(FIRST, text(bytes));
    let index = 0;
    for (const time of runs) {
      const [path, content] = [pathOf(++index), text(bytes)];
      await time(() => calls.write(path, content));
      assert.equal(await witness(contender, id).read(path), content);
    }
  },
});

export const edit = (bytes: number): Scenario => ({
  needs: ["edit"],
  async run(contender, runs) {
    const [id, content] = [crypto.randomUUID(), text(bytes)];
    const calls = contender.open(id);
    let revision = 0;
    await calls.write(FIRST, `${content}<${revision}>`);
    for (const time of runs) {
      await time(() => calls.edit(FIRST, `<${revision}>`, `<${++revision}>`));
      assert.equal(await witness(contender, id).read(FIRST), `${content}<${revision}>`);
    }
  },
});

/** One file of a workspace that has been searched, and so has a pack to take it out of. */
export const remove = (count: number): Scenario => ({
  needs: ["remove"],
  async run(contender, runs) {
    const { id, files } = await workspace(contender, count);
    const [calls, other] = [contender.open(id), witness(contender, id)];
    for (const time of runs) {
      await other.search(NEEDLE);
      await time(() => calls.remove(FIRST));
      assert.deepEqual(await other.list(FOLDER), Object.keys(files).slice(1));
      await other.write(FIRST, files[FIRST] ?? "");
    }
  },
});

/** A search of files that were never searched. */
export const firstSearch = (count: number): Scenario => ({
  needs: ["search"],
  async run(contender, runs) {
    for (const time of runs) {
      const { id, files: all } = await seeded(contender, { files: files(count) });
      assert.deepEqual(await time(() => contender.open(id).search(NEEDLE)), holdingNeedle(all));
    }
  },
});

/** A search from a new instance, after one file has changed since the last. */
export const searchAgain = (count: number): Scenario => ({
  needs: ["search"],
  async run(contender, runs, { settle }) {
    const { id, files } = await workspace(contender, count);
    const changed = pathOf(count >> 1);
    await contender.open(id).search(NEEDLE);
    await settle();
    for (const time of runs) {
      files[changed] = text(4096) + (files[changed]?.includes(NEEDLE) ? "" : ` ${NEEDLE}`);
      await witness(contender, id).write(changed, files[changed]);
      assert.deepEqual(await time(() => contender.open(id).search(NEEDLE)), holdingNeedle(files));
    }
  },
});

/** Signs a link and downloads the file by it. */
export const link = (bytes: number): Scenario => ({
  needs: ["link"],
  async run(contender, runs) {
    const { id, files } = await workspace(contender, 1, bytes);
    const calls = contender.open(id);
    for (const time of runs)
      assert.equal(await time(async () => (await fetch(await calls.link(FIRST))).text()), files[FIRST]);
  },
});

export const writeMany = (count: number, how: "together" | "one by one"): Scenario => ({
  needs: ["handles"],
  async run(contender, runs) {
    const batch = Object.entries(files(count)).map(([path, content]) => ({ path, content }));
    for (const time of runs) {
      const { files } = contender.open(crypto.randomUUID()).handles.session;
      await files.write("first.md", "");
      await time(async () => {
        if (how === "together") await files.writeMany(batch);
        else for (const { path, content } of batch) await files.write(path, content);
      });
      const stored = await files.readMany(batch.map(({ path }) => path));
      assert.deepEqual(
        stored.map((file) => ({ path: file?.path, content: Buffer.from(file?.content ?? []).toString() })),
        batch,
      );
    }
  },
});

export const readMany = (count: number): Scenario => ({
  needs: ["handles"],
  async run(contender, runs) {
    const { id, files } = await workspace(contender, count);
    const { session } = contender.open(id).handles;
    for (const time of runs) {
      const stored = await time(() => session.files.readMany(Object.keys(files)));
      assert.deepEqual(
        stored.map((file) => Buffer.from(file?.content ?? []).toString()),
        Object.values(files),
      );
    }
  },
});

export const transfer = (count: number, how: "copy" | "move"): Scenario => ({
  needs: ["handles"],
  async run(contender, runs) {
    for (const time of runs) {
      const { id, files: all } = await seeded(contender, { files: files(count) });
      const { handles, list, read } = contender.open(id);
      await time(() => handles.session.files[how](FOLDER, "there"));
      assert.equal((await list("there")).length, count);
      assert.equal(await read(FIRST.replace(FOLDER, "there")), all[FIRST]);
      assert.equal(await read(FIRST), how === "copy" ? all[FIRST] : undefined);
    }
  },
});

/** Creates a directory two levels down, and deletes it. */
export const directory = (): Scenario => ({
  needs: ["handles"],
  async run(contender, runs) {
    const { files } = contender.open(crypto.randomUUID()).handles.session;
    await files.createDirectory(FOLDER);
    for (const time of runs) {
      assert(await time(() => files.createDirectory("docs/new").then(() => files.deleteDirectory("docs/new"))));
    }
  },
});
