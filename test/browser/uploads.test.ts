import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { answer, button, file, holdBack, refuse, textOf, upload, useConsole } from "./site.ts";

const visit = useConsole();

/** The session "s", open, with these files in it. */
async function withFiles(...paths: string[]) {
  const site = await visit();
  const { files } = site.user.session("s");
  await files.writeMany(paths.map((path) => ({ path, content: "old" })));
  await site.open({ session: "s" });
  await file(site.page, paths[0]).waitFor();
  await button(site.page, "Export").waitFor();
  return { ...site, files };
}

test("Replace is offered only while its session and its files are on the screen", async () => {
  const { page, open, files } = await withFiles("a.txt");
  await upload(page, { "a.txt": "new" });
  await button(page, "Replace").waitFor();
  await page.getByRole("link", { name: "Notes" }).click();
  await button(page, "Replace").waitFor({ state: "detached" });
  await open({ session: "other" });
  await page.getByRole("heading", { name: "other" }).waitFor();
  expect(await page.getByRole("button", { name: /Replace|Try again/ }).count()).toBe(0);
  await page.getByRole("link", { name: "in the files of “s”" }).click();
  await button(page, "Replace").click();
  await expect.poll(() => textOf(files, "a.txt")).toBe("new");
});

test("no prompt or question outlives its user's token, and no question its address", async () => {
  const { page, open, files, user } = await withFiles("a.txt");
  await button(page, "Delete").click();
  await page.getByRole("dialog").waitFor();
  await open({ session: "other" });
  await page.getByRole("dialog").waitFor({ state: "detached" });

  await open({ session: "s" });
  await upload(page, { "a.txt": "new" });
  await button(page, "Replace").waitFor();
  await button(page, "Delete").click();
  await open({ session: "s" }, { user: "bob" });
  await page.getByText("There is no such session").waitFor();
  expect(await page.getByText("a.txt").or(page.getByRole("dialog")).count()).toBe(0);
  expect([await textOf(files, "a.txt"), (await user.session("s").info())?.id]).toEqual(["old", "s"]);
});

test("a prompt names each file whole, and Replace all spares one that has changed since", async () => {
  const long = `${"quarterly figures ".repeat(5)}final.txt`;
  const { page, files } = await withFiles("a.txt", "b.txt", long);
  await upload(page, { "a.txt": "new", "b.txt": "new", [long]: "new" });
  await page.getByText("3 files are already there").waitFor();
  const name = page.locator(".clashes li > div", { hasText: long });
  expect(await name.evaluate((box) => box.scrollWidth <= box.clientWidth)).toBe(true);
  await files.write("b.txt", "the agent's");
  await button(page, "Replace all").click();
  await page.getByText("Changed again").waitFor();
  const stored = () => Promise.all(["a.txt", "b.txt", long].map((path) => textOf(files, path)));
  await expect.poll(stored).toEqual(["new", "the agent's", "new"]);
});

test.for(["here", "elsewhere"])("an upload does not bring back a session that is deleted %s", async (where) => {
  const { page, user } = await withFiles("a.txt");
  const put = await holdBack(page, "PUT", /late\.txt/);
  await upload(page, { "late.txt": "late" });
  await put.asked;
  if (where === "here") {
    await button(page, "Delete").click();
    await answer(page, "Delete");
    await page.getByText("Choose a session").waitFor();
  } else await user.session("s").delete();
  const answered = page.waitForResponse(/late\.txt/);
  put.release();
  expect((await answered).status()).toBe(409);
  if (where === "elsewhere") await page.getByText("the session has been deleted").waitFor();
  expect(await user.session("s").info()).toBeNull();
});

test("a replacement that is cancelled too late says that it was made", async () => {
  const { page, files } = await withFiles("a.txt");
  await upload(page, { "a.txt": "new" });
  await button(page, "Replace").waitFor();
  const put = await holdBack(page, "PUT", /a\.txt/);
  await button(page, "Replace").click();
  await put.asked;
  await button(page, "Cancel upload").click();
  await page.getByText("Cancelling…").waitFor();
  put.release();
  await page.getByText("too late to cancel: “a.txt” has been replaced").waitFor();
  expect(await textOf(files, "a.txt")).toBe("new");
});

test("after a new token is pasted, Try again sends that one", async () => {
  const { page, files, tokenWith } = await withFiles("a.txt");
  const mend = await refuse(page, /b\.txt/, 401, "token_expired", "The token has expired.");
  await upload(page, { "b.txt": "new" });
  const token = await tokenWith({ expiresIn: 777 });
  await page.getByLabel("Token").fill(token);
  await mend();
  await page.keyboard.press("Enter");
  const [request] = await Promise.all([page.waitForRequest(/b\.txt/), button(page, "Try again").click()]);
  expect(request.headers().authorization).toBe(`Bearer ${token}`);
  await expect.poll(() => textOf(files, "b.txt")).toBe("new");
});

test("a folder is uploaded by a button", async () => {
  const { page, files } = await withFiles("a.txt");
  const disk = await mkdtemp(join(tmpdir(), "haversack-folder-"));
  onTestFinished(() => rm(disk, { recursive: true }));
  await mkdir(join(disk, "set/deep"), { recursive: true });
  await writeFile(join(disk, "set/deep/one.txt"), "one");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Upload a folder").click()]);
  await chooser.setFiles(join(disk, "set"));
  await expect.poll(() => textOf(files, "set/deep/one.txt")).toBe("one");
});
