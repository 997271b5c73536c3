// The chat example, built and started as its README says, and a user's ways with its page.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { SECRET } from "../support/worker.ts";

export async function buildExample() {
  await promisify(execFile)("npm", ["run", "build:chat"]);
}

/** Starts a program, and waits for the loopback address that it prints. */
export async function startServer(args: string[], env: object, cwd = ".") {
  const child = spawn(process.execPath, args, { cwd, env: { ...env }, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "exit");
  let printed = "";
  child.stdout.on("data", (piece) => (printed += piece));
  const address = () => /http:\/\/(127\.0\.0\.1|localhost):\d+(?=\D)/.exec(printed)?.[0];
  while (!address() && child.exitCode === null) await Promise.race([once(child.stdout, "data"), ended]);
  if (!address()) throw new Error(`It did not start: ${printed}`);
  function stop(signal = "SIGTERM") {
    child.kill(signal);
    return ended;
  }
  return { url: address(), stop };
}

export const startOnNode = (env: object) =>
  startServer(["examples/chat/node.ts"], {
    PORT: "0",
    HAVERSACK_SECRET: SECRET,
    AWS_EC2_METADATA_DISABLED: "true",
    ...env,
  });

/** `wrangler dev`, which runs the Worker in workerd on a local R2, and keeps its files in `folder`. */
export function startInWorkerd(wrangler: string, cwd: string, folder: string) {
  const flags = ["--ip", "127.0.0.1", "--port", "0", "--inspector-port", "0", "--persist-to", folder];
  const quiet = { WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true", CLOUDFLARE_CF_FETCH_ENABLED: "false" };
  return startServer(
    [wrangler, "dev", ...flags],
    { PATH: process.env.PATH, HOME: folder, NO_COLOR: "1", ...quiet },
    cwd,
  );
}

/** A new browser profile, and so a new guest. The test fails if its page throws. */
export async function newGuest(browser: Browser, options?: BrowserContextOptions) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(60_000);
  const errors = [];
  context.on("weberror", (error) => errors.push(error.error().message));
  onTestFinished(async () => {
    await context.close();
    expect(errors).toEqual([]);
  });
  return async (url: string) => {
    const tab = chatIn(await context.newPage());
    await tab.page.goto(url);
    await tab.idle();
    return tab;
  };
}

function chatIn(page: Page) {
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const idle = () => page.locator('.messages[aria-busy="false"]').waitFor();
  const replies = page.getByRole("article", { name: "Assistant" });
  async function send(text: string) {
    await page.getByLabel("Message", { exact: true }).fill(text);
    await button("Send").click();
  }
  return {
    page,
    button,
    idle,
    send,
    replies,
    sidebar: page.getByRole("navigation"),
    asked: () => page.getByRole("article", { name: "You" }).locator(".typed").allTextContents(),
    says: (text: string) => replies.last().getByText(text).first().waitFor(),
    /** This chat's address on another replica. */
    on: (url: string) => `${url}/${new URL(page.url()).hash}`,
    /** Sends a message, and waits for the whole reply. */
    async ask(text: string) {
      const count = await replies.count();
      await send(text);
      await replies.nth(count).waitFor();
      await idle();
    },
    /** The chat's files and their text, as the Files dialog offers them. */
    async files() {
      await button("Files").click();
      await page.locator("dialog li, dialog .hint").first().waitFor();
      const files = await page
        .locator("dialog a")
        .evaluateAll((links) =>
          Promise.all(links.map(async (link) => [link.textContent, await (await fetch(link.href)).text()])),
        );
      await button("Close").click();
      return Object.fromEntries(files);
    },
  };
}
