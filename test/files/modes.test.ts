import { spawnSync } from "node:child_process";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Workspace } from "../../src/index.ts";
import { pages } from "../../src/wire/steps.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { useSite, WAYS } from "../support/ways.ts";
import { temporaryFolder } from "./folder.ts";
import { freshSession, writeAll } from "./workspaces.ts";

async function executablesIn(files: Workspace, path = "", options: object = { recursive: true }) {
  const names: string[] = [];
  for await (const { entries } of pages((cursor) => files.list(path, { ...options, modes: true, cursor }))) {
    names.push(...entries.filter(({ executable }) => executable).map(({ name }) => name));
  }
  return names;
}

describe.each(WAYS)("the executable bit through $name", (way) => {
  const site = useSite(way);

  async function withScript() {
    const made = freshSession(site);
    await writeAll(made.files, { "bin/run": "echo 1", "bin/data": "2", plain: "3" });
    await made.again().setExecutable("bin/run", true);
    return made;
  }

  test("outlasts a write and an edit by an instance that has not seen it, and goes with a delete", async () => {
    const { files } = await withScript();
    await files.write("bin/run", "echo 2");
    await files.edit("bin/run", [{ append: "\n" }]);
    expect(await files.stat("bin/run")).toMatchObject({ executable: true });
    expect(await executablesIn(files, "bin", {})).toEqual(["run"]);
    await files.delete("bin/run");
    await files.write("bin/run", "echo 3");
    expect(await files.stat("bin/run")).not.toHaveProperty("executable");
  });

  test("is cleared, and is refused for what is no file", async () => {
    const { files } = await withScript();
    await files.setExecutable("bin/run", false);
    for (const path of ["bin", "none"]) {
      await expect(files.setExecutable(path, true)).rejects.toMatchObject({ code: "not_found" });
    }
    await expect(files.setExecutable("plain", "yes" as never)).rejects.toMatchObject({ code: "invalid_request" });
    expect(await executablesIn(files)).toEqual([]);
  });

  test("follows a copy, a move and a fork", async () => {
    const { files, caller } = await withScript();
    await files.copy("bin", "copy");
    await files.move("bin/run", "moved");
    expect(await executablesIn(files)).toEqual(["copy/run", "moved"]);
    await files.copy("plain", "copy/run", { overwrite: true });
    await site.replica().user(caller).fork("s", "fork");
    expect(await executablesIn(site.replica().user(caller).session("fork").files)).toEqual(["moved"]);
  });

  test("comes out of a zip", async () => {
    const { files } = await withScript();
    const cwd = temporaryFolder();
    writeFileSync(join(cwd, "all.zip"), new Uint8Array(await new Response(await files.zip()).arrayBuffer()));
    spawnSync("unzip", ["all.zip"], { cwd });
    expect(["bin/run", "bin/data"].map((path) => statSync(join(cwd, path)).mode & 0o100)).toEqual([0o100, 0]);
  });
});

test("a listing tells the bits on every page, in one round trip each", async () => {
  const { session, measure } = await deployment();
  const { files } = session();
  const paths = Array.from({ length: 1200 }, (_, n) => `d/${1000 + n}`);
  await writeAll(files, Object.fromEntries(paths.map((path) => [path, ""])));
  const marked = paths.filter((_, n) => n % 50);
  await Promise.all(marked.map((path) => files.setExecutable(path, true)));
  expect(await measure(() => executablesIn(files, "", { recursive: true, limit: 700 }))).toMatchObject({
    result: marked,
    roundTrips: 2,
  });
});

test("the sweep takes the bit of a file that another tool has deleted", async () => {
  const { session, memory, sweepAll } = await deployment();
  const { files } = session();
  for (const path of ["gone", "kept"]) await files.write(path, "").then(() => files.setExecutable(path, true));
  await memory.delete([`${PREFIX}files/gone`]);
  await sweepAll();
  await files.write("gone", "");
  expect(await executablesIn(files)).toEqual(["kept"]);
});
