import assert from "node:assert/strict";
import { everyPage } from "../contenders/haversack.ts";
import { type Files, files, pathOf, pathsIn } from "../inputs.ts";
import type { Scenario } from "../runner.ts";
import { type Handles, job } from "./job.ts";

const FIRST = pathOf(0);
const LABEL = "turn";

const batchOf = (all: Files, more = ""): { path: string; content: string }[] =>
  Object.entries(all).map(([path, content]) => ({ path, content: content + more }));

export async function upload({ session }: Handles, all: Files, label?: string): Promise<Files> {
  const [workspace, batch] = [label ? session.files.track(label) : session.files, batchOf(all, label && "\namended")];
  for (let from = 0; from < batch.length; from += 100) await workspace.writeMany(batch.slice(from, from + 100));
  return all;
}

/** Files that one label has changed, and what they held before. */
const changed = (count: number) => async (library: Handles) =>
  upload(library, await upload(library, files(count)), LABEL);

export async function assertFiles({ session }: Handles, all: Files): Promise<void> {
  const paths = Object.keys(all);
  for (let from = 0; from < paths.length; from += 100) {
    for (const [at, file] of (await session.files.readMany(paths.slice(from, from + 100))).entries())
      assert.equal(Buffer.from(file?.content ?? []).toString(), all[paths[from + at] ?? ""]);
  }
}

export const trackedDelete = (count: number): Scenario =>
  job({
    prepare: (library) => upload(library, files(count)),
    call: ({ session }) => session.files.track(LABEL).delete(FIRST),
    command: (id) => ["rm", id, FIRST, "--label", LABEL],
    check: async ({ session }) => assert.equal((await session.files.versions(FIRST)).versions.length, 1),
  });

export const diffs = (count: number): Scenario =>
  job({
    prepare: changed(count),
    call: ({ session }) => everyPage((cursor) => session.files.changes(LABEL, { cursor })),
    command: (id) => ["changes", id, LABEL, "--diff"],
    check: (_, answer) =>
      assert.deepEqual([pathsIn(answer).length, answer.split("+amended").length - 1], [count, count]),
  });

export const undo = (count: number): Scenario =>
  job({
    prepare: changed(count),
    call: ({ session }) => session.files.undo(LABEL),
    command: (id) => ["undo", id, LABEL],
    check: (library, _, before) => assertFiles(library, before),
  });

export const earlier = (count: number): Scenario =>
  job({
    async prepare({ session }) {
      for (let version = 0; version <= count; version++)
        await session.files.track(`v${version}`).write(FIRST, `${version}`);
    },
    call: ({ session }) => everyPage((cursor) => session.files.versions(FIRST, { cursor })),
    command: (id) => ["versions", id, FIRST, "--json"],
    check: (_, answer) => assert.equal(answer.match(/"replacedAt"/g)?.length, count),
  });
