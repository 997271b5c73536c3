import { readFile } from "node:fs/promises";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { writeExample } from "./example.ts";
import { answer, button, said, useConsole } from "./site.ts";

const visit = useConsole();

const titles = (page: Page) => page.locator(".item strong").allInnerTexts();

describe("signing in", () => {
  test("a link signs in, also after a reload, and its token is in no address or log", async () => {
    const { url, user, page, tokenWith, requests, logs } = await visit();
    await user
      .session("s")
      .history()
      .append([said("Hello")]);
    const token = await tokenWith();
    await page.goto(`${url}/console#token=${token}&session=s`);
    await page.getByText("Hello").waitFor();
    expect(page.url()).toBe(`${url}/console#session=s`);
    await page.reload();
    await page.getByText("Hello").waitFor();
    expect([...requests, ...logs].filter((line) => line.includes(token))).toEqual([]);
    expect(requests.filter((request) => !request.startsWith(`${url}/`))).toEqual([]);

    await button(page, "Sign out").click();
    await page.getByLabel("Token").waitFor();
    expect(await page.evaluate(() => sessionStorage.length + localStorage.length)).toBe(0);
  });

  test("a wrong token says why, and one pasted with what was around it works", async () => {
    const { url, page, tokenWith } = await visit();
    await page.goto(`${url}/console`);
    await page.getByLabel("Token").fill(await tokenWith({ secret: "another secret, also of 32 bytes or more" }));
    expect(await page.getByRole("alert").count()).toBe(0);
    await page.keyboard.press("Enter");
    expect(await page.getByRole("alert").innerText()).toMatch(/token/);
    const token = await tokenWith();
    await page.getByLabel("Token").fill(`TOKEN="${token.slice(0, 80)} ${token.slice(80)}" `);
    await page.keyboard.press("Enter");
    await page.getByText("No sessions yet").waitFor();
  });

  test("when the token expires the page says so, and a new one goes on in the same place", async () => {
    const { user, page, open, tokenWith } = await visit();
    await user
      .session("s")
      .history()
      .append([said("Hello")]);
    await open({ session: "s" }, { expiresIn: 3 });
    await page.getByText("Your token has expired").waitFor();
    await page.getByLabel("Token").fill(await tokenWith());
    await page.keyboard.press("Enter");
    await page.getByText("Hello").waitFor();
  });

  test("a read-only token is told so, and is offered no change", async () => {
    const { user, page, open } = await visit();
    await open({ session: await writeExample(user), file: "report.md" }, { scopes: ["read"] });
    await button(page, "Copy link").waitFor();
    await page.getByRole("navigation").getByText("Read-only").waitFor();
    await page.locator('[aria-label="Export"]').waitFor();
    const labels = await page.locator(".action").evaluateAll((actions) => actions.map((action) => action.title));
    expect(labels.filter((label) => /rename|fork|delete|upload|new|share|pin|archive/i.test(label))).toEqual([]);
  });

  test("a token that is bound to a session opens it", async () => {
    const { user, page, open } = await visit();
    await user
      .session("s")
      .history()
      .append([said("Hello")]);
    await open({}, { session: "s" });
    await page.getByText("Hello").waitFor();
    await button(page, "Rename").waitFor();
    expect(await page.getByRole("alert").or(button(page, "Fork")).count()).toBe(0);
  });
});

describe("sessions", () => {
  test("are listed newest first, page by page", async () => {
    const { user, page, open } = await visit();
    const ids = Array.from({ length: 52 }, (_, index) => `s${index}`);
    for (const id of ids) await user.session(id).update({ metadata: {} });
    await open();
    await button(page, "Show more").click();
    await expect.poll(() => titles(page)).toEqual(ids.toReversed());
  });

  test("are found by title and by what was said, which opens at that entry", async () => {
    const { user, page, open } = await visit();
    await user.session("a").update({ title: "Zebra crossing" });
    const entries = Array.from({ length: 300 }, (_, index) => said(index === 120 ? "I saw a ZEBRA." : "Nothing."));
    await user.session("b/ü #1").history().append(entries);
    await open();
    await page.getByRole("searchbox").fill("zebra");
    await page.getByRole("link", { name: "I saw a ZEBRA." }).click();
    await expect.poll(() => titles(page)).toEqual(["Zebra crossing"]);
    expect(await page.locator("article[aria-current=true]").innerText()).toContain("I saw a ZEBRA.");
    expect(await page.locator(".matches .item").count()).toBe(1);
    await page.getByRole("searchbox").fill("zebra saw");
    await expect.poll(() => page.locator(".matches mark").allTextContents()).toEqual(["saw", "ZEBRA"]);
  });

  test("are renamed, forked and exported, and deleted only when that is confirmed", async () => {
    const { user, page, open } = await visit();
    await user
      .session("s")
      .history()
      .append([said("One"), said("Two")]);
    await open({ session: "s" });
    await button(page, "Rename").click();
    await answer(page, "Rename", "Plan");
    await expect.poll(() => titles(page)).toEqual(["Plan"]);

    const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Export").click()]);
    const direct = await new Response(await user.session("s").zip()).arrayBuffer();
    expect(download.suggestedFilename()).toBe("s.zip");
    const saved = await readFile(await download.path());
    expect([saved.length, saved.includes('"content":"Two"')]).toEqual([direct.byteLength, true]);

    await button(page, "Fork").click();
    await answer(page, "Fork", "whole");
    await page.getByRole("heading", { name: "Plan (fork)" }).waitFor();
    await page.getByText("One", { exact: true }).hover();
    await button(page, "Fork from here").first().click();
    await answer(page, "Fork", "part");
    await page.getByText("1 entry").waitFor();
    expect((await user.session("whole").history().read()).count).toBe(2);

    await button(page, "Delete").click();
    await answer(page, "Cancel");
    expect(await user.session("part").info()).not.toBeNull();
    await button(page, "Delete").click();
    await answer(page, "Delete");
    await expect.poll(() => titles(page)).toEqual(["Plan (fork)", "Plan"]);
    expect(await user.session("part").info()).toBeNull();
  });

  test("an address that names an impossible session says why", async () => {
    const { page, open } = await visit();
    await open({ session: ".." });
    expect(await page.getByRole("alert").innerText()).toContain('The session id cannot be ".."');
  });
});

describe("the page", () => {
  test("says when the service cannot be reached, and recovers", async () => {
    const { user, page, open } = await visit();
    await user
      .session("s")
      .history()
      .append([said("Hello")]);
    await open();
    await page.getByRole("link", { name: "s" }).waitFor();
    await page.context().setOffline(true);
    await page.getByRole("link", { name: "s" }).click();
    await page.getByText("The service cannot be reached").waitFor();
    const retry = page.getByRole("main").getByRole("button", { name: "Try again" });
    await retry.waitFor();
    await page.context().setOffline(false);
    await retry.click();
    await page.getByText("Hello").waitFor();
    await page.getByText("No files yet").waitFor();
    expect(await page.getByText("The service cannot be reached").count()).toBe(0);
  });

  test("can be used by keyboard alone", async () => {
    const { user, page, open } = await visit();
    await writeExample(user);
    await open();
    await page.getByRole("link", { name: "orders-h1" }).waitFor();
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press("/", "ArrowDown", "Enter");
    await button(page, "charts").waitFor();
    const isOnFolder = () => button(page, "charts").evaluate((folder) => folder === document.activeElement);
    for (let tabs = 0; tabs < 60 && !(await isOnFolder()); tabs++) await press("Tab");
    await press("ArrowRight");
    await page.getByTitle("orders.svg", { exact: true }).waitFor();
    await press("ArrowDown", "Enter");
    await page.getByAltText("charts/orders.svg").waitFor();
    await press("Escape");
    await page.getByRole("region", { name: "Preview" }).waitFor({ state: "detached" });
  });

  test("shows one pane at a time on a narrow screen, and is dark when the system is", async () => {
    const { user, page, open } = await visit({ viewport: { width: 360, height: 640 }, colorScheme: "dark" });
    await writeExample(user);
    await open();
    await page.getByRole("link", { name: "orders-h1" }).click();
    await page.getByText("Good. Put that").waitFor();
    expect(await page.getByRole("navigation").or(page.getByRole("complementary")).count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(23, 26, 25)");
    await button(page, "Show files").click();
    await page.getByRole("complementary").getByText("report.md").click();
    await button(page, "Close preview").click();
    await button(page, "All sessions").click();
    await page.getByRole("searchbox").waitFor();
  });
});
