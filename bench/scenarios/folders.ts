import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createShell } from "../../src/shell/index.ts";
import { sync } from "../../src/sync/index.ts";
import { entries, type Files, FOLDER, files, NEEDLE, pathsIn } from "../inputs.ts";
import { TENANT } from "../rig/servers.ts";
import type { Scenario } from "../runner.ts";
import { job } from "./job.ts";
import { assertFiles, upload } from "./versions.ts";

let disk: string | undefined;

function folderWith(all: Files = {}): string {
  if (!disk) process.once("exit", () => rmSync(disk as string, { recursive: true }));
  disk ??= mkdtempSync(join(tmpdir(), "haversack-bench-"));
  const folder = mkdtempSync(join(disk, "folder-"));
  for (const [path, content] of Object.entries(all)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export const grep = (count: number): Scenario =>
  job({
    prepare: (library) => upload(library, files(count)),
    call: async ({ session }) => (await createShell(session.files).exec(`grep -rl ${NEEDLE} .`)).stdout,
    check: (_, answer) => assert.equal(pathsIn(answer).length, Math.ceil(count / 100)),
  });

export const sed = (count: number): Scenario =>
  job({
    prepare: (library) => upload(library, files(count)),
    call: ({ session }) => createShell(session.files).exec(`sed -i s/flight/voyage/g ${FOLDER}/*`),
    check: (library, _, all) =>
      assertFiles(
        library,
        Object.fromEntries(Object.entries(all).map(([path, text]) => [path, text.replaceAll("flight", "voyage")])),
      ),
  });

export const push = (count: number): Scenario =>
  job({
    async prepare() {
      const all = files(count);
      return { all, folder: folderWith(all) };
    },
    call: ({ session }, { folder }) => sync(session, folder),
    command: (id, { folder }) => ["sync", id, folder],
    check: (library, _, { all }) => assertFiles(library, all),
  });

export const pull = (count: number): Scenario =>
  job({
    prepare: async (library) => ({ all: await upload(library, files(count)), folder: folderWith() }),
    call: ({ session }, { folder }) => sync(session, folder),
    command: (id, { folder }) => ["sync", id, folder],
    check(_, __, { all, folder }) {
      for (const [path, content] of Object.entries(all))
        assert.equal(readFileSync(join(folder, path), "utf8"), content);
    },
  });

const ofUser = (id: string): string[] => ["--tenant", TENANT, "--user", id];

/** One user's session is backed up, verified, deleted and restored, and `timed` is the step that counts. */
export const backup = (count: number, timed: "backup" | "verify" | "restore"): Scenario => ({
  needs: ["command"],
  async run(contender, runs) {
    for (const time of runs) {
      const content = { entries: entries(count * 10), files: files(count) };
      const [id, folder] = [await contender.seed(content), folderWith()];
      const calls = contender.open(id);
      const step = (name: typeof timed, ...args: string[]): Promise<string> =>
        name === timed
          ? time(() => calls.command(name, ...args, ...ofUser(id)))
          : calls.command(name, ...args, ...ofUser(id));
      await step("backup", folder);
      if (timed === "verify") await step("verify");
      await calls.delete();
      await step("restore", folder);
      assert.deepEqual([await calls.load(), await calls.list(FOLDER)], [content.entries, Object.keys(content.files)]);
    }
  },
});
