import { expect, test } from "vitest";
import { useServedFolder } from "../../cli/run.ts";
import { textAt, writeAll } from "../workspaces.ts";

const here = useServedFolder();

test("commands track, show, undo and redo a label, and print an earlier version", async () => {
  const { run } = here;
  const { files } = here.user.session("chat");
  await writeAll(files, { a: "old\n", b: "gone\n" });
  here.write({ a: "new\n" });
  await Promise.all([run("put chat a --label t"), run("rm chat b --label t")]);
  const [listed, diffed, versions] = await Promise.all(
    ["changes chat t", "changes chat t --diff", "versions chat a"].map((command) => run(command)),
  );
  expect(listed.stdout).toBe("modified  a\ndeleted   b\n");
  expect(diffed.stdout).toContain("+++ b/a\n@@ -1,1 +1,1 @@\n-old\n+new\n");
  expect((await run(`versions chat a ${versions.stdout.trim().split("\t")[1]}`)).stdout).toBe("old\n");
  await files.write("a", "mine");
  expect(await run("undo chat t")).toMatchObject({
    code: 1,
    stdout: "Restored b\n",
    stderr: expect.stringMatching(/^Left a/),
  });
  expect(await run("redo chat t --json")).toMatchObject({ code: 0, stdout: '{"restored":["b"],"conflicts":[]}\n' });
  await run("undo chat t --force");
  expect([await textAt(files, "a"), await textAt(files, "b")]).toEqual(["old\n", "gone\n"]);
});
