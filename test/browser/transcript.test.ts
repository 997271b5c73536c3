import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { MAX_ENTRIES } from "../../src/console/transcript/span.ts";
import { FORMATS } from "../agents/formats.ts";
import { button, png, row, said, showsImage, svg, useConsole } from "./site.ts";

const visit = useConsole();

const numbered = (count: number, from = 0) =>
  Array.from({ length: count }, (_, index) => said(`Entry **${from + index}**${"\n\nmore".repeat(index % 3)}`));

const positions = (page: Page) =>
  page.locator("article").evaluateAll((rows) => rows.map((row) => Number(row.dataset.position)));

const isInView = (page: Page, position: number) =>
  row(page, position).evaluate((element) => {
    const [{ top, bottom }, view] = [element, element.closest(".transcript")].map((box) => box.getBoundingClientRect());
    return top >= view.top && bottom <= view.bottom;
  });

const shows = (page: Page, position: number) => expect.poll(() => isInView(page, position)).toBe(true);

/** Scrolls to one end of what is there, and returns the row at that end with its place on the screen. */
const scrollToEdge = (page: Page, edge: "top" | "bottom") =>
  page.locator(".transcript").evaluate((scroller, edge) => {
    scroller.scrollTop = edge === "top" ? 0 : scroller.scrollHeight;
    const last = [...scroller.querySelectorAll("article")].at(edge === "top" ? 0 : -1);
    return { position: Number(last.dataset.position), y: last.getBoundingClientRect().y };
  }, edge);

describe("formats", () => {
  test.for(Object.entries(FORMATS))(
    "%s reads as a conversation, with results under their calls",
    async ([, entries]) => {
      const { user, page, open } = await visit();
      await user.session("s").history().append(entries);
      await open({ session: "s" });
      await page.locator(".message.user", { hasText: "Weather?" }).waitFor();
      const calls = page.locator("details", { hasText: "weather" });
      expect(await calls.count()).toBe(2);
      expect(await page.locator("article").getByText("-3").count()).toBe(0);
      await calls.last().locator("summary").click();
      await calls.last().getByText("-3").waitFor();
      expect(await calls.last().locator("pre").allInnerTexts()).toEqual(['{\n  "city": "Oslo"\n}', "-3"]);
      expect(await page.locator(".message.assistant .content > *").last().innerText()).toBe("Cold.");
    },
  );

  test("anything else is JSON, with its numbers and the order of its keys as stored", async () => {
    const { user, page, open } = await visit();
    await user.session("s").history().raw.append(['{"z":1.0,"2":12345678901234567890}', "null", '{"role":"user"}']);
    await open({ session: "s" });
    await row(page, 0).locator("summary").click();
    expect(await row(page, 0).locator("pre").innerText()).toBe('{\n  "z": 1.0,\n  "2": 12345678901234567890\n}');
    expect(await page.locator(".gist").allInnerTexts()).toEqual([expect.any(String), "null", '{"role":"user"}']);
  });

  test("a row shows its own JSON and its results', and a huge result comes in steps", async () => {
    const { user, page, open } = await visit();
    const call = { type: "function_call", call_id: "c", name: "dump", arguments: "{}" };
    const result = { type: "function_call_output", call_id: "c", output: "x ".repeat(1_500_000) };
    await user.session("s").history().append([call, result]);
    await open({ session: "s" });
    await row(page, 0).hover();
    await button(page, "Show JSON").click();
    expect(JSON.parse(await page.locator("pre").first().innerText())).toEqual(call);
    const shown = async () => (await page.locator("pre").last().innerText()).length;
    expect(await shown()).toBeLessThan(21_000);
    await page.getByRole("button", { name: /^Show more/ }).click();
    await expect.poll(shown).toBeGreaterThan(79_000);
  });

  test("Markdown that would exhaust the parser is still shown", async () => {
    const { user, page, open } = await visit();
    await user
      .session("s")
      .history()
      .append([said(`${"> ".repeat(20_000)}deep`), said("**a* ".repeat(19_000))]);
    await open({ session: "s" });
    expect(await row(page, 0).locator("pre").innerText()).toMatch(/^> > >/);
    expect(await row(page, 1).locator(".markdown").innerText()).toMatch(/(\*\*a\* ?){1000}$/);
  });

  test("a session's other logs can be chosen", async () => {
    const { user, page, open } = await visit();
    await user
      .session("s")
      .history("sub agent")
      .append([said("From the side")]);
    await open({ session: "s" });
    await page.getByText("No messages yet").waitFor();
    await page.getByLabel("Log", { exact: true }).selectOption("sub agent");
    await page.getByText("From the side").waitFor();
  });
});

describe("pictures", () => {
  test("two sessions with the same ![](chart.png) each display their own picture", async () => {
    const { user, page, open } = await visit();
    for (const [id, width] of Object.entries({ first: 31, second: 57 })) {
      await user.session(id).files.write("chart.png", await png(page, width));
      await user
        .session(id)
        .history()
        .append([said("![](chart.png)")]);
    }
    await open();
    for (const [name, width] of [
      ["first", 31],
      ["second", 57],
      ["first", 31],
    ] as const) {
      await page.getByRole("link", { name }).click();
      await expect.poll(() => page.locator("article img").evaluate((image) => image.naturalWidth)).toBe(width);
    }
  });

  test("a picture appears when its file is written, and changes with it", async () => {
    const { user, page, open } = await visit();
    const { files, history } = user.session("s");
    await history().append([said("![Late](<./my charts/100% é.svg>)")]);
    await open({ session: "s" });
    await page.getByText("is not in this session").waitFor();
    for (const width of [20, 30]) {
      await files.write("my charts/100% é.svg", svg(width));
      await showsImage(page, "Late", width);
    }
  });

  test("images that are parts of a message are shown, in each format", async () => {
    const { user, page, open } = await visit();
    const bytes = await png(page, 23);
    const data = bytes.toString("base64");
    const url = `data:image/png;base64,${data}`;
    const content = [
      { type: "image_url", image_url: { url } },
      { type: "input_image", image_url: url },
      { type: "image", source: { type: "base64", media_type: "image/png", data } },
      { type: "data", media_type: "image/png", uri: url },
      { type: "file", mediaType: "image/png", url: "photo.png" },
      { type: "file", mediaType: "application/pdf", data },
    ];
    await user.session("s").files.write("photo.png", bytes);
    await user
      .session("s")
      .history()
      .append([{ role: "user", content }]);
    await page.setViewportSize({ width: 1280, height: 1400 });
    await open({ session: "s" });
    const widths = () => page.locator("article img").evaluateAll((images) => images.map((image) => image.naturalWidth));
    await expect.poll(widths).toEqual([23, 23, 23, 23, 23]);
  });
});

describe("following", () => {
  test("an entry appended through another replica appears, and a rewind takes it away", async () => {
    const { page, open, elsewhere } = await visit();
    const log = (await elsewhere()).session("s").history();
    await open({ session: "s" });
    await page.getByText("There is no such session").waitFor();
    await log.append(numbered(40));
    await shows(page, 39);
    const { version } = await log.append([said("From another replica")]);
    await shows(page, 40);
    expect(await row(page, 40).innerText()).toContain("From another replica");

    await log.splice({ ifVersion: version, from: 40, entries: [said("Regenerated")], erase: false });
    await row(page, 40).getByText("Regenerated").waitFor();
    expect(await page.getByText("From another replica").count()).toBe(0);
  });

  test("new entries, a few or a flood, leave a reader further up in place", async () => {
    const { user, page, open } = await visit();
    const log = user.session("s").history();
    await log.append(numbered(45));
    await open({ session: "s" });
    await shows(page, 44);
    const { y } = await scrollToEdge(page, "top");
    await log.append(numbered(5, 45));
    await page.getByText("50 entries").waitFor();
    await log.append(numbered(5000, 50));
    await page.getByText("5,050 entries").waitFor();
    expect((await row(page, 0).boundingBox())?.y).toBe(y);
    await button(page, "Latest").click();
    await shows(page, 5049);
  });

  test("what is unfolded at the end stays where it was clicked", async () => {
    const { user, page, open } = await visit();
    await user
      .session("s")
      .history()
      .append([...numbered(30), { values: Array(100).fill(0) }]);
    await open({ session: "s" });
    await shows(page, 30);
    const before = await page.locator("summary").boundingBox();
    await page.locator("summary").click();
    await page.locator("pre").waitFor();
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
    expect(await page.locator("summary").boundingBox()).toEqual(before);
  });

  test("a tab in the background lets go of its connection, and catches up when it is shown", async () => {
    const { user, page, open } = await visit();
    const log = user.session("s").history();
    await log.append([said("Before")]);
    const hide = (value: boolean) =>
      page.evaluate((value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      }, value);
    await Promise.all([page.waitForResponse(/history\/events/), open({ session: "s" })]);
    await Promise.all([page.waitForEvent("requestfailed", (request) => request.url().includes("/events")), hide(true)]);
    await log.append([said("Meanwhile")]);
    await hide(false);
    await page.getByText("Meanwhile").waitFor();
    expect(await positions(page)).toEqual([0, 1]);
  });
});

test("100,000 entries open at the end, and page both ways without a jump in a DOM of bounded size", async () => {
  const { user, page, open, requests } = await visit();
  const jsonl = numbered(100_000).map((entry) => JSON.stringify(entry));
  await user.session("s").history().import(jsonl.join("\n"));
  await open({ session: "s" });
  await shows(page, 99_999);
  expect(requests.filter((url) => url.includes("/history?"))).toEqual([expect.stringContaining("last=50")]);

  async function pageTowards(edge: "top" | "bottom") {
    const { position, y } = await scrollToEdge(page, edge);
    await row(page, position + (edge === "top" ? -1 : 1)).waitFor();
    expect(Math.abs((await row(page, position).boundingBox()).y - y)).toBeLessThan(2);
    const held = await positions(page);
    expect(held).toEqual(held.map((_, index) => held[0] + index));
    expect(held.length).toBeLessThanOrEqual(MAX_ENTRIES);
    expect(await page.locator("*").count()).toBeLessThan(4_500);
  }

  for (let turn = 0; turn < 12; turn++) await pageTowards("top");
  expect((await positions(page))[0]).toBe(100_000 - 13 * 50);

  await page.getByLabel("Go to entry").fill("50000");
  await page.keyboard.press("Enter");
  await shows(page, 50_000);
  await button(page, "First").click();
  await shows(page, 0);
  for (let turn = 0; turn < 6; turn++) await pageTowards("bottom");
});
