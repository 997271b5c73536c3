import { expect, test } from "vitest";
import { THREAD } from "../shares/site.ts";
import { useServedFolder } from "./run.ts";

const here = useServedFolder();
const { run } = here;

test("share prints a URL, shares lists it, and unshare ends it", async () => {
  await here.user.session("chat").history().append(THREAD);
  const url = (await run("share chat --up-to a1")).stdout.trim();
  expect((await (await fetch(url)).json()).entries).toEqual(THREAD.slice(0, 2));
  const [other] = (await run("share chat --entries 3 --files --expires 30d --json")).json();
  expect(other).toMatchObject({ count: 3, files: true });
  expect(Date.parse(other.expiresAt) - Date.parse(other.createdAt)).toBe(30 * 86_400_000);

  const lines = (await run("shares chat")).stdout.trim().split("\n");
  expect(lines).toEqual([expect.stringContaining(`2 entries\t${url}`), expect.stringContaining("3 entries and files")]);
  const [id] = lines[0].split(" ");
  expect(await run(`unshare chat ${id}`)).toMatchObject({ code: 0 });
  expect((await fetch(url)).status).toBe(403);
  expect(await run(`unshare chat ${id}`)).toMatchObject({ code: 1, stderr: expect.stringContaining(id) });
  expect(await run("shares chta")).toMatchObject({ code: 1, stderr: expect.stringContaining("chta") });
});
