import { expect, test } from "vitest";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { diskBucket } from "../../src/bucket/disk/disk.ts";
import { createStore } from "../../src/store.ts";
import { useFolder, useServedFolder } from "./run.ts";

const here = useServedFolder();
const { run } = here;
const damaged = useFolder();

test("sessions are changed, filtered and searched", async () => {
  for (const id of ["old", "new"])
    await here.user
      .session(id)
      .history()
      .append([{ role: "user", content: `The cable\ncar is ${id}` }]);
  expect(await run("update old --title Winter --set pinned=true --set project=atlas --no-touch")).toMatchObject({
    code: 0,
  });
  const ids = async (command: string) => (await run(`${command} --json`)).json().map((row) => row.id ?? row.session);
  expect(await ids("sessions")).toEqual(["new", "old"]);
  expect(await ids("sessions --where pinned=true --where project=atlas")).toEqual(["old"]);
  expect(await ids("sessions --where pinned=null")).toEqual(["new"]);
  expect((await run("search car old")).stdout).toBe("old\t#0 user\tThe cable car is old\n");
  expect((await run("search winter")).stdout).toBe("old\ttitle\tWinter\n");
  expect(await ids("search cable --session old")).toEqual(["old"]);
});

test.each([
  ["sessions --where pinned", "name=value"],
  ["sessions --where tags=[1]", '"tags"'],
  ["update old", "--title or --set"],
  ["update missing --title x", "missing"],
  ["search x --session missing", "missing"],
])("%s fails, and names the cause", async (command, cause) => {
  const { code, stderr } = await run(command);
  expect([code > 0, stderr]).toEqual([true, expect.stringContaining(cause)]);
});

test("a session that cannot be read is named, beside the others", async () => {
  const bucket = diskBucket(damaged.at(".haversack"));
  const user = createStore({ bucket }).user({ tenant: "local", user: "me" });
  for (const id of ["torn", "whole"]) await user.session(id).update({ title: "A word" });
  await bucket.put("tenants/local/users/me/sessions/torn/session.json", Buffer.from("{"), OVERWRITE);
  await bucket.close();
  for (const command of ["sessions", "search word"]) {
    const { stdout, stderr } = await damaged.run(command);
    expect([stdout, stderr]).toEqual([
      expect.stringContaining("whole"),
      expect.stringContaining("Could not read torn"),
    ]);
  }
});
