import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import type { TokenOptions } from "../../src/auth/index.ts";
import { r2Bucket } from "../../src/bucket/r2/r2.ts";
import { createClient, type Workspace } from "../../src/client/index.ts";
import { createStore } from "../../src/store.ts";
import { tokenFor } from "../support/service.ts";
import { startWorker } from "../support/worker.ts";
import { bindingOf } from "../support/workerd.ts";
import { launchChromium } from "./chromium.ts";

/** Gives a function that opens a tab. After each test the tabs are closed, and none may have had an uncaught error. */
export function useBrowser() {
  let browser: Browser;
  const errors: Error[] = [];
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    expect(errors.splice(0)).toEqual([]);
  });
  afterAll(() => browser.close());
  return async (options?: BrowserContextOptions) => {
    const page = await (await browser.newContext(options)).newPage();
    return page.on("pageerror", (error) => errors.push(error));
  };
}

/** The real Worker and a browser. Gives a function that makes a new tenant's user, with a tab. */
export function useConsole() {
  const newTab = useBrowser();
  let worker: Awaited<ReturnType<typeof startWorker>>;
  beforeAll(async () => {
    worker = await startWorker();
  });
  afterAll(() => worker.stop());

  return async (options?: BrowserContextOptions) => {
    const { url, logs, miniflare } = worker;
    const caller = { tenant: crypto.randomUUID(), user: "ann" };
    const tokenWith = (claims?: Partial<TokenOptions>) => tokenFor({ ...caller, ...claims });
    const page = await newTab(options);
    const requests: string[] = [];
    page.context().on("request", (request) => requests.push(request.url()));
    return {
      url,
      logs,
      page,
      requests,
      tokenWith,
      user: createClient({ url, token: await tokenWith() }),
      /** The same user through a replica in this process, which shares only the bucket with the Worker. */
      elsewhere: async () => createStore({ bucket: r2Bucket(await bindingOf(miniflare)) }).user(caller),
      async open(place: Record<string, string> = {}, claims?: Partial<TokenOptions>) {
        await page.goto(`${url}/console#${new URLSearchParams({ ...place, token: await tokenWith(claims) })}`);
      },
    };
  };
}

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

/** Fills in the open dialog, if it has a field, and goes ahead. */
export async function answer(page: Page, verb: string, text?: string) {
  const dialog = page.getByRole("dialog");
  if (text !== undefined) await dialog.getByRole("textbox").fill(text);
  await dialog.getByRole("button", { name: verb }).click();
}

export const said = (content: string, role = "assistant") => ({ role, content });

/** An SVG that can be told from others by its width. */
export const svg = (width: number, inside = "") =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="40">${inside}</svg>`;

/** A PNG of that width, made by the browser. */
export async function png(page: Page, width: number) {
  const url = await page.evaluate(
    (width) => Object.assign(document.createElement("canvas"), { width }).toDataURL(),
    width,
  );
  return Buffer.from(url.split(",")[1], "base64");
}

/** Waits until the image with this `alt` has been decoded and has this width. */
export const showsImage = (page: Page, alt: string, width: number) =>
  expect.poll(() => page.getByAltText(alt).evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(width);

export const file = (page: Page, name: string) => page.locator(".tree").getByTitle(name, { exact: true });

export const row = (page: Page, position: number) => page.locator(`[data-position="${position}"]`);

/** Presses one of the buttons that a row shows under the pointer. */
export async function onRow(page: Page, position: number, name: string) {
  await row(page, position).hover();
  await row(page, position).getByRole("button", { name }).click();
}

/** Picks these files, by name, in the browser's chooser. */
export async function upload(page: Page, files: Record<string, string | Buffer>) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Upload files").click()]);
  const mimeType = "application/octet-stream";
  await chooser.setFiles(Object.entries(files).map(([name, text]) => ({ name, mimeType, buffer: Buffer.from(text) })));
}

/** Holds back the page's requests of this method and path. `asked` resolves at the first. */
export async function holdBack(page: Page, method: string, path: RegExp) {
  const [asked, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  await page.route(path, async (route) => {
    if (route.request().method() === method) {
      asked.resolve();
      await released.promise;
    }
    await route.fallback();
  });
  return { asked: asked.promise, release: released.resolve };
}

/** Answers the page's requests for this path as the service answers an error, until the function it gives is called. */
export async function refuse(page: Page, path: RegExp, status: number, code: string, detail: string) {
  const answer = { status, contentType: "application/problem+json", body: JSON.stringify({ status, code, detail }) };
  await page.route(path, (route) => route.fulfill(answer));
  return () => page.unroute(path);
}

export const textOf = async (files: Workspace, path: string) => (await files.read(path))?.text();
