import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../support/serve.ts";
import { button, said, showsImage, svg, useConsole } from "./site.ts";

const visit = useConsole();

const RUN = "console.warn('ran')";

/** What scripts report, and what the policy blocks. Where neither happens, the text was harmless even without it. */
function watch(page: Page) {
  const heard: string[] = [];
  page.context().on("console", (message) => {
    if (/^ran$|Content Security Policy|Trusted/.test(message.text())) heard.push(message.text());
  });
  return heard;
}

/** A server of the test's own, for messages to name. */
async function bystander() {
  const asked: string[] = [];
  const { url, stop } = await listen((request) => {
    asked.push(request.url);
    return new Response("");
  });
  onTestFinished(stop);
  return { there: url, asked };
}

test("scripts in a message, a title, a file name and a table stay text", async () => {
  const { user, page, open } = await visit();
  const heard = watch(page);
  const tag = `<img src=x onerror=${RUN}>`;
  const shown = [`<script>${RUN}</script>`, `<svg onload="${RUN}">`, `<iframe srcdoc="<script>${RUN}</script>">`];
  const links = [`[one](javascript:${RUN})`, `[two](jav&#x61;script:${RUN})`, "[three](data:text/html,x)"];
  const session = user.session("s");
  await session.update({ title: tag });
  await session.files.writeMany([{ path: `${tag}/${tag}.csv`, content: `${tag},b\n1,2` }]);
  await session
    .history()
    .append([
      ...[...shown, ...links, tag].map((text) => said(text)),
      { type: "function_call", call_id: "c", name: tag, arguments: tag },
    ]);
  await open({ session: "s" });

  for (const text of shown) await page.getByText(text, { exact: true }).waitFor();
  for (const text of ["one", "two", "three"]) await page.getByText(text, { exact: true }).click();
  await page.locator("summary").click();
  await page.getByRole("heading", { name: tag }).waitFor();
  await button(page, tag).click();
  await page.getByTitle(`${tag}.csv`).click();
  await page.locator("th", { hasText: tag }).waitFor();

  expect(await page.locator("article :is(a, script, iframe), img, [onerror], [onload]").count()).toBe(0);
  expect(heard).toEqual([]);
});

test("a script in an SVG or an HTML file does not run: inline, in the preview, or by its link", async () => {
  const { user, page, open } = await visit();
  const heard = watch(page);
  const { files, history } = user.session("s");
  const script = `<script>${RUN}</script>`;
  await files.write("a.svg", svg(33, script));
  await files.write("a.html", script);
  await history().append([said("![Inline](a.svg)")]);
  await open({ session: "s" });
  await showsImage(page, "Inline", 33);
  await page.locator(".tree").getByText("a.svg").click();
  await showsImage(page, "a.svg", 33);
  await page.locator(".tree").getByText("a.html").click();
  await page.getByText(script, { exact: true }).waitFor();
  for (const path of ["a.svg", "a.html"]) {
    const { url } = await files.link(path);
    await Promise.all([page.waitForEvent("download"), page.evaluate((url) => location.assign(url), url)]);
  }
  expect(heard).toEqual([]);

  // The same SVG does run where nothing prevents it, and is heard.
  const bare = await page.context().newPage();
  await bare.goto(`data:image/svg+xml,${encodeURIComponent(svg(33, script))}`);
  await expect.poll(() => heard).toEqual(["ran"]);
});

test("no request goes to an address that a message or a file names", async () => {
  const { url, user, page, open, requests } = await visit({ viewport: { width: 1280, height: 2000 } });
  const heard = watch(page);
  const { there, asked } = await bystander();
  const hostOnly = there.replace("http:", "");
  const texts = [
    `![a](${there}/named) ![b](${hostOnly}/named) ![c][ref]\n\n[ref]: ${there}/named`,
    `<img src="${there}/named" srcset="${there}/named 2x"> <img src="${hostOnly.replaceAll("/", "\\")}/named">`,
    `![own host](${url}/health?named) [a link](${there}/named)`,
    `<link rel="prefetch" href="${there}/named"><video poster="${there}/named"></video><iframe src="${there}/named">`,
    `<style>@import "${there}/named";</style><meta http-equiv="refresh" content="0;url=${there}/named">`,
    "![Drawing](a.svg)",
  ];
  const { files, history } = user.session("s");
  await files.write("a.svg", svg(33, `<image href="${there}/named"/>`));
  await files.write("a.md", `${texts.join("\n\n")}\n\nThe end`);
  const part = { type: "image_url", image_url: { url: `${there}/named` } };
  await history().append([...texts.map((text) => said(text)), { role: "user", content: [part] }]);

  await open({ session: "s" });
  await showsImage(page, "Drawing", 33);
  expect(await page.getByText("outside this session").count()).toBe(7);
  await page.getByRole("link", { name: "a link" }).hover();
  await page.getByTitle("a.md").click();
  await page.getByText("The end").waitFor();
  await expect.poll(() => page.getByAltText("Drawing").count()).toBe(2);

  expect(requests.filter((request) => request.includes("named"))).toEqual([]);
  expect([asked, heard]).toEqual([[], []]);
});

test("the policy alone stops a stored script, markup from a string, and a request elsewhere", async () => {
  const { user, page, open } = await visit();
  const { there, asked } = await bystander();
  const { files } = user.session("s");
  await files.write("a.js", RUN);
  await open();
  await page.getByRole("searchbox").waitFor();
  const stored = (await files.link("a.js")).url;
  // As text, so that the test runner leaves the `import` alone.
  await page.evaluate(`{
    window.blocked = [];
    document.addEventListener("securitypolicyviolation", (event) => blocked.push(event.effectiveDirective));
    Promise.allSettled([
      import("${stored}"),
      (async () => document.body.insertAdjacentHTML("beforeend", "<b></b>"))(),
      Object.assign(new Image(), { src: "${there}" }).decode(),
      fetch("${there}"),
    ]);
  }`);
  await expect
    .poll(() => page.evaluate("[...new Set(blocked)].sort()"))
    .toEqual(["connect-src", "img-src", "require-trusted-types-for", "script-src-elem"]);
  expect(asked).toEqual([]);
});
