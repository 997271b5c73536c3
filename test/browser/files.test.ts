import { randomBytes } from "node:crypto";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { PART_BYTES } from "../../src/wire/upload.ts";
import { answer, button, file, showsImage, svg, upload, useConsole } from "./site.ts";

const visit = useConsole();

const choose = (page: Page, name: string, buffer: Buffer) => upload(page, { [name]: buffer });

/** Drops files from the disk as the desktop would. */
async function drop(page: Page, target: Locator, files: string[]) {
  const { x, y } = await target.boundingBox();
  const devtools = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"] as const) {
    const data = { items: [], files, dragOperationsMask: 1 };
    await devtools.send("Input.dispatchDragEvent", { type, x: x + 10, y: y + 10, data });
    if (type === "dragOver") await page.getByText("Drop to upload").waitFor();
  }
}

test.for([1_000, PART_BYTES + 1_000])("an upload of %i bytes and its download match", async (size) => {
  const { page, open } = await visit();
  const [name, bytes] = ["résumé #1 (50%).bin", randomBytes(size)];
  await open({ session: "s" });
  await choose(page, name, bytes);
  await file(page, name).click();
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  expect(download.suggestedFilename()).toBe(name);
  expect(bytes.equals(await readFile(await download.path()))).toBe(true);
});

test("an upload shows how far it is, and one that is cancelled stores nothing", async () => {
  const { user, page, open } = await visit();
  const held = Promise.withResolvers<void>();
  await page.route(/part=2/, (route) => held.promise.then(() => route.continue()));
  await open({ session: "s" });
  await choose(page, "big.bin", Buffer.alloc(PART_BYTES + 1));
  await expect.poll(() => page.getByRole("progressbar").getAttribute("value")).toBe(String(PART_BYTES));
  const aborted = page.waitForResponse((response) => response.request().method() === "DELETE");
  await button(page, "Cancel upload").click();
  held.resolve();
  await aborted;
  expect(await user.session("s").files.stat("big.bin")).toBeNull();
});

test("an upload replaces a file only when told to", async () => {
  const { user, page, open } = await visit();
  const { files } = user.session("s");
  const stored = async () => (await files.read("a.txt"))?.text();
  await files.write("a.txt", "the agent's");
  await open({ session: "s" });
  await choose(page, "a.txt", Buffer.from("mine"));
  await page.getByText("already there").waitFor();
  expect(await stored()).toBe("the agent's");
  await button(page, "Replace").click();
  await expect.poll(stored).toBe("mine");
});

test("dropped files and folders go into the folder that they are dropped on", async () => {
  const { user, page, open } = await visit();
  const { files } = user.session("s");
  const disk = await mkdtemp(join(tmpdir(), "haversack-drop-"));
  onTestFinished(() => rm(disk, { recursive: true }));
  await mkdir(join(disk, "set/empty"), { recursive: true });
  for (const path of ["one.txt", "set/two.txt"]) await writeFile(join(disk, path), path);
  await files.createDirectory("inbox");
  await open({ session: "s" });
  await drop(page, button(page, "inbox"), [join(disk, "set")]);
  await drop(page, page.getByText("No messages yet"), [join(disk, "one.txt")]);
  await expect
    .poll(async () => (await files.list("", { recursive: true }))?.entries.map(({ name }) => name))
    .toEqual(["inbox", "inbox/set", "inbox/set/empty", "inbox/set/two.txt", "one.txt"]);
  expect(await (await files.read("inbox/set/two.txt"))?.text()).toBe("set/two.txt");
});

test("the tree shows empty folders, and it and the preview follow what the agent writes", async () => {
  const { user, page, open } = await visit();
  const { files, notes } = user.session("s");
  await files.createDirectory("out");
  await notes.write("todo.md", "A note");
  await open({ session: "s" });
  await button(page, "out").click();
  await page.getByText("Empty").waitFor();
  await files.write("out/log.txt", "first");
  await file(page, "log.txt").click();
  await page.getByText("first", { exact: true }).waitFor();
  await files.write("out/log.txt", "second");
  await page.getByText("second", { exact: true }).waitFor();
  await page.getByRole("link", { name: "Notes" }).click();
  await file(page, "todo.md").click();
  await page.getByText("A note").waitFor();
});

test("folders are made and deleted, a file is deleted, and a bad name says why", async () => {
  const { user, page, open } = await visit();
  const { files } = user.session("s");
  await files.writeMany(["a.txt", "old/b.txt"].map((path) => ({ path, content: "x" })));
  await open({ session: "s", file: "a.txt" });
  await button(page, "New folder").click();
  await answer(page, "Create", "../up");
  expect(await page.getByRole("alert").innerText()).toContain('holds ".."');
  await answer(page, "Create", "new");
  await button(page, "new").waitFor();

  await button(page, "old").hover();
  await button(page, "Delete folder").click();
  await answer(page, "Delete");
  await button(page, "old").waitFor({ state: "detached" });
  await page.getByRole("region", { name: "Preview" }).getByRole("button", { name: "Delete" }).click();
  await answer(page, "Delete");
  await file(page, "a.txt").waitFor({ state: "detached" });
  expect((await files.list())?.entries).toEqual([{ name: "new", type: "directory" }]);
});

test("a copied link opens the file without a token", async () => {
  const { user, page, open } = await visit({ permissions: ["clipboard-read", "clipboard-write"] });
  await user.session("s").files.write("a.txt", "linked");
  await open({ session: "s", file: "a.txt" });
  await button(page, "Copy link").click();
  await page.getByText("Link copied").waitFor();
  expect(await (await fetch(await page.evaluate(() => navigator.clipboard.readText()))).text()).toBe("linked");
});

test("a Markdown file's images and links are relative to it", async () => {
  const { user, page, open } = await visit();
  await user.session("s").files.writeMany([
    { path: "docs/report.md", content: "# Report\n![Near](a.svg) ![Up](../a.svg) [code](/main.py)" },
    { path: "docs/a.svg", content: svg(11) },
    { path: "a.svg", content: svg(22) },
    { path: "main.py", content: "if x:\r\n    y()\r\n" },
  ]);
  await open({ session: "s", file: "docs/report.md" });
  await page.getByRole("heading", { name: "Report", exact: true }).waitFor();
  await showsImage(page, "Near", 11);
  await showsImage(page, "Up", 22);
  await page.getByRole("link", { name: "code" }).click();
  await expect.poll(() => page.locator(".lines li").allInnerTexts()).toEqual(["if x:", "    y()"]);
});

test.for([
  ["clean", 'name,note\nTea,"hot, green"\n'],
  ["with a BOM, CRLF and blank rows", '\uFEFFname,note\r\n\r\nTea,"hot, green"\r\n,\r\n'],
  ["with semicolons", "name;note\nTea;hot, green"],
  ["with tabs", "name\tnote\nTea\thot, green\n"],
])("a CSV file, %s, is a table", async ([, content]) => {
  const { user, page, open } = await visit();
  await user.session("s").files.write("t.csv", content);
  await open({ session: "s", file: "t.csv" });
  await expect.poll(() => page.locator("th, td").allInnerTexts()).toEqual(["name", "note", "Tea", "hot, green"]);
});

test.for<[string, string | Uint8Array | undefined, string]>([
  ["empty.txt", "", "This file is empty"],
  ["data.bin", new Uint8Array([1, 0, 2]), "No preview"],
  ["long.log", "line\n".repeat(100_000), "This is the first 250 kB"],
  ["torn.csv", 'a,b\n1,"2\n3,4\n', "A quotation mark is out of place"],
  ["fake.png", "text", "is not an image"],
  ["gone.txt", undefined, "There is no such file"],
])("the preview of %s says what it cannot show", async ([path, content, words]) => {
  const { user, page, open } = await visit();
  if (content !== undefined) await user.session("s").files.write(path, content);
  await open({ session: "s", file: path });
  await expect.poll(() => page.getByRole("region", { name: "Preview" }).innerText()).toContain(words);
});
