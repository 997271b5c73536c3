import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { answer, button, file, refuse, row, said, textOf, upload, useConsole } from "./site.ts";

const visit = useConsole();

const found = (page: Page) => page.locator(".matches .item").allInnerTexts();

test("a transcript that is opened in an outage comes by itself when that ends", async () => {
  const { user, page, open } = await visit();
  await user
    .session("s")
    .history()
    .append([said("Hello")]);
  const mend = await refuse(page, /\/sessions\/s\b/, 503, "unavailable", "The bucket is away.");
  await open({ session: "s" });
  await page.getByRole("main").getByText("The bucket is away.").waitFor();
  await mend();
  await page.getByText("Hello").waitFor();
  await expect.poll(() => page.getByRole("alert").count()).toBe(0);
});

test("a refused token hides the page, and only a good one brings it back, scrolled and unfolded as it was", async () => {
  const { user, page, open, tokenWith } = await visit();
  await user
    .session("s")
    .history()
    .append([{ values: 1 }, ...Array(45).fill(said("Filler"))]);
  await open({ session: "s" });
  await row(page, 0).locator("summary").click();
  await page.locator(".transcript").evaluate((scroller) => scroller.scrollTo(0, 300));
  const mend = await refuse(page, /\/directories/, 401, "token_expired", "The token has expired.");
  await page.getByText("Your token has expired").waitFor();
  await mend();

  await page.getByLabel("Token").fill(await tokenWith({ secret: "another secret, also of 32 bytes or more" }));
  await page.keyboard.press("Enter");
  await page.getByText("Your token has expired").waitFor({ state: "detached" });
  expect(await row(page, 9).isVisible()).toBe(false);

  await page.getByLabel("Token").fill(await tokenWith());
  await page.keyboard.press("Enter");
  await row(page, 0).locator("pre").waitFor();
  expect(await page.locator(".transcript").evaluate((scroller) => scroller.scrollTop)).toBe(300);
  await user
    .session("s")
    .history()
    .append([said("Followed")]);
  await page.getByText("47 entries").waitFor();
});

test("a rename does not bring back a deleted session", async () => {
  const { user, page, open } = await visit();
  await user
    .session("s")
    .history()
    .append([said("Hello")]);
  await open({ session: "s" });
  await page.getByText("Hello").waitFor();
  await button(page, "Rename").click();
  await user.session("s").delete();
  await answer(page, "Rename", "New");
  await page.getByText("This session has been deleted.").waitFor();
  await page.getByText("There is no such session").waitFor();
  expect(await user.session("s").info()).toBeNull();
});

test("a question about one session goes when another takes its id, and the page then works on that one", async () => {
  const { user, page, open } = await visit();
  const session = user.session("s");
  await session.history().append([said("First life")]);
  await open({ session: "s" });
  await page.getByText("First life").waitFor();
  await button(page, "Delete").click();
  await session.delete();
  await session.history().append([said("Second life")]);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.getByText("Second life").waitFor();
  await upload(page, { "a.txt": "new" });
  await expect.poll(() => textOf(session.files, "a.txt")).toBe("new");
});

test("search results follow appends and deletes", async () => {
  const { user, page, open } = await visit();
  await user
    .session("a")
    .history()
    .append([said("One zebra")]);
  await open({ session: "a" });
  await page.getByRole("searchbox").fill("zebra");
  await expect.poll(() => found(page)).toEqual(["One zebra"]);
  await user
    .session("b")
    .history()
    .append([said("Another zebra")]);
  await expect.poll(() => found(page)).toEqual(["Another zebra", "One zebra"]);
  await button(page, "Delete").click();
  await answer(page, "Delete");
  await expect.poll(() => found(page)).toEqual(["Another zebra"]);
});

test.for([
  ["a long reply", [said(`${"Filler.\n\n".repeat(200)}A **Zebra** here.${"\n\nFiller.".repeat(200)}`)]],
  [
    "a long result",
    [
      { type: "function_call", call_id: "c", name: "dump", arguments: "{}" },
      {
        type: "function_call_output",
        call_id: "c",
        output: `${"Filler\n".repeat(9_000)}Zebra${"\nFiller".repeat(99)}`,
      },
    ],
  ],
] as const)("a match deep in %s is marked and on the screen", async ([, entries]) => {
  const { user, page, open } = await visit();
  await user.session("s").history().append(entries);
  await open();
  await page.getByRole("searchbox").fill("zebra");
  const marks = () =>
    page.evaluate(() =>
      Array.from(CSS.highlights.get("sought") ?? [], (range: Range) => {
        const { x, y, height } = range.getBoundingClientRect();
        return [String(range), document.elementFromPoint(x + 1, y + height / 2) === range.startContainer.parentElement];
      }),
    );
  await page.locator(".matches .item").click();
  await expect.poll(marks).toEqual([["Zebra", true]]);
  await page.locator(".transcript").evaluate((scroller) => {
    for (const box of [scroller, ...scroller.querySelectorAll("pre")]) box.scrollTo(0, 0);
  });
  await page.locator(".matches .item").click();
  await expect.poll(marks).toEqual([["Zebra", true]]);
});

test("on a phone, long names can be read whole and every action can be reached", async () => {
  const { user, page, open } = await visit({ viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true });
  const name = `${"quarterly_figures_".repeat(4)}final`;
  await user.session("s").update({ title: name });
  await user.session("s").files.write(`${name}/${name}.txt`, "x");
  await user
    .session("s")
    .history()
    .append([said("Hello")]);
  await open({ session: "s" });
  const isWhole = (box: Element) => box.scrollWidth <= box.clientWidth && box.getBoundingClientRect().right <= 360;
  for (const part of [page.getByRole("heading", { name }), page.locator(".toolbar")])
    expect(await part.evaluate(isWhole)).toBe(true);
  await button(page, "Show JSON").tap();
  await button(page, "Show files").tap();
  await button(page, name).tap();
  expect(await file(page, `${name}.txt`).locator(".name").evaluate(isWhole)).toBe(true);
  await button(page, "Delete folder").waitFor();
  await file(page, `${name}.txt`).tap();
  expect(await page.getByRole("heading", { name: `${name}.txt` }).evaluate(isWhole)).toBe(true);
});
