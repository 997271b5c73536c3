import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { answer, button, refuse, showsImage, svg, textOf, useConsole } from "./site.ts";

const visit = useConsole();

async function preview(path: string, content: string | Uint8Array) {
  const site = await visit();
  const { files } = site.user.session("s");
  await files.write(path, content);
  await site.open({ session: "s", file: path });
  return { page: site.page, files };
}

const cells = (page: Page) => page.locator("th, td").allTextContents();
const lines = (page: Page) => page.locator(".lines li").allTextContents();

test("where two separators fit, nothing is split until the reader has chosen", async () => {
  const { page } = await preview("t.csv", "Artikel;Preis, netto\nApfel;1,50\n");
  await page.getByText("More than one separator fits").waitFor();
  expect([await cells(page), await lines(page)]).toEqual([[], ["Artikel;Preis, netto", "Apfel;1,50"]]);
  await button(page, "Semicolon").click();
  await expect.poll(() => cells(page)).toEqual(["Artikel", "Preis, netto", "Apfel", "1,50"]);
  await page.getByLabel("Separator").selectOption({ label: "None" });
  await expect.poll(() => cells(page)).toEqual(["Artikel;Preis, netto", "Apfel;1,50"]);
});

test("sep=; is honoured, a title stands above the table, and a row of another length is named", async () => {
  const { page } = await preview("t.csv", "\uFEFFsep=;\r\nPreise\r\nArtikel;Preis, netto\r\nApfel;1,50\r\na;b;c\r\n");
  await expect.poll(() => cells(page)).toEqual(["Artikel", "Preis, netto", "Apfel", "1,50", "a", "b", "c"]);
  expect(await page.locator("caption").innerText()).toBe("Preise");
  await page.getByText("1 row has another number").waitFor();
});

test("a value that the limit cuts is not shown, in the table or in the source", async () => {
  const value = "é".repeat(1_001);
  const { page } = await preview("big.csv", `id,value\n${`12,${value}\n`.repeat(200)}`);
  await page.getByText("This is the first 250 kB").waitFor();
  expect(new Set(await cells(page))).toEqual(new Set(["id", "value", "12", value]));
  await button(page, "Source").click();
  await expect.poll(async () => new Set(await lines(page))).toEqual(new Set(["id,value", `12,${value}`]));
});

test("one line that is longer than the limit says that it is cut", async () => {
  const { page } = await preview("long.json", `[${"1234567,".repeat(40_000)}0]`);
  await page.getByText("The last line is cut off here").waitFor();
});

test.for([
  ["windows-1252", Buffer.from("Käse;Größe\n1;2\n", "latin1")],
  ["utf-16le", Buffer.from("\uFEFFKäse\tGröße\r\n1\t2\r\n", "utf16le")],
] as const)("text in %s is not garbled: the page says so, and the reader chooses", async ([encoding, bytes]) => {
  const { page } = await preview("t.csv", bytes);
  await page.getByText("This is not text in UTF-8").waitFor();
  expect(await cells(page)).toEqual([]);
  await page.getByLabel("Encoding").selectOption(encoding);
  await expect.poll(() => cells(page)).toEqual(["Käse", "Größe", "1", "2"]);
});

test("a picture whose read fails is not left stale, and comes by itself", async () => {
  const { page, files } = await preview("a.svg", svg(20));
  await showsImage(page, "a.svg", 20);
  const mend = await refuse(page, /\/files\/a\.svg/, 500, "internal", "The read failed.");
  await files.write("a.svg", svg(30));
  await page.getByText("The read failed.").waitFor();
  expect(await page.getByAltText("a.svg").count()).toBe(0);
  await mend();
  await showsImage(page, "a.svg", 30);
});

test("a file that changes while its delete is being asked about stays", async () => {
  const { page, files } = await preview("a.txt", "seen");
  await page.getByRole("region", { name: "Preview" }).getByRole("button", { name: "Delete" }).click();
  await files.write("a.txt", "not seen");
  await answer(page, "Delete");
  await page.getByText("The file has changed since you saw it").waitFor();
  expect(await textOf(files, "a.txt")).toBe("not seen");
});
