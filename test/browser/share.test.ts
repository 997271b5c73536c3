import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { button, said, showsImage, svg, useConsole } from "./site.ts";

const visit = useConsole();

test("a share opens with no token, shows its part of the thread and its files, and says when it has ended", async () => {
  const { page, user, url, requests } = await visit();
  const session = user.session("trip");
  const history = session.history();
  await history.append([said("Plan a trip", "user"), said("![route](route.svg) See [the plan](out/plan.md).")]);
  await history.append([said("LATER", "user")]);
  await session.files.writeMany([
    { path: "route.svg", content: svg(123) },
    { path: "out/plan.md", content: "# Day one" },
  ]);
  await session.notes.write("n.md", "NOTE");
  const [plain, full] = [await session.share({ upTo: 2 }), await session.share({ upTo: 2, files: true })];

  await page.goto(plain.url);
  await page.getByText("This share does not include the session's files.").waitFor();
  expect(await page.locator("article .role").allTextContents()).toEqual(["user", "assistant"]);
  expect(await page.getByLabel("Files", { exact: true }).count()).toBe(0);

  await page.goto(`${full.url}#area=notes`);
  await showsImage(page, "route", 123);
  expect(await page.locator("body").innerText()).not.toMatch(/LATER|Notes|n\.md|Fork|Upload/);
  await page.getByRole("link", { name: "the plan" }).click();
  await page.getByRole("heading", { name: "Day one" }).waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  expect(await readFile(await download.path(), "utf8")).toBe("# Day one");

  await history.splice({ ifVersion: (await history.read()).version, from: 0, remove: 1 });
  await page.goto(plain.url);
  await page.getByText("1 entry has been changed or removed since.").waitFor();
  expect(await page.locator("article .role").allTextContents()).toEqual(["assistant"]);

  await session.unshare(plain.id);
  await page.reload();
  expect(await page.getByRole("alert").textContent()).toBe("This share was revoked.");
  await page.goto(full.url.slice(0, -5));
  expect(await page.getByRole("alert").textContent()).toMatch(/changed, cut short/);
  expect(requests.filter((request) => !request.startsWith(`${url}/v1/shares/`))).toEqual([]);
});

test("a long share starts at its first message and reads on to its last", async () => {
  const { page, user } = await visit();
  const session = user.session("long");
  await session
    .history()
    .append(Array.from({ length: 130 }, (_, index) => said(`Line ${index} ${"x ".repeat(12_000)}`)));
  await page.goto((await session.share()).url);
  await page.locator('[data-position="0"]').waitFor();
  const scrolled = () =>
    page.getByLabel("Transcript").evaluate((scroller) => {
      scroller.scrollTop = scroller.scrollHeight;
      return scroller.querySelector<HTMLElement>("article:last-of-type")?.dataset.position;
    });
  await expect.poll(scrolled, { timeout: 20_000 }).toBe("129");
});

test("a message's attachments show in a share as they do in the console", async () => {
  const { page, user, open } = await visit();
  const session = user.session("sent");
  const picture = await session.attachments.add(svg(77), { name: "map.svg", contentType: "image/svg+xml" });
  const list = await session.attachments.add("tent", { name: "list.txt" });
  const parts = [
    { type: "file", mediaType: "image/svg+xml", url: picture.reference },
    { type: "file", mediaType: "text/plain", url: list.reference },
  ];
  await session.history().append([{ id: "q", role: "user", parts }]);
  const { url } = await session.share();
  for (const go of [() => page.goto(url), () => open({ session: "sent" })]) {
    await go();
    await showsImage(page, "map.svg", 77);
    const saving = page.waitForEvent("download");
    await page.getByRole("button", { name: "list.txt" }).click();
    expect(await readFile(await (await saving).path(), "utf8")).toBe("tent");
  }
});
