// Follows docs/tutorial.md in an empty folder: writes its files, runs its commands, and uses the chat in Chromium.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { launchChromium } from "../browser/chromium.ts";
import { startInWorkerd } from "../browser/example-hosts.ts";
import { PATIENTLY, useFolder } from "../cli/run.ts";

const { path, at, write } = useFolder();
const WHOLE = Array.from({ length: 100 }, (_, index) => index + 1).join(" ");

async function shell(command: string, cwd = path) {
  const env = { ...process.env, WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true", WRANGLER_LOG_PATH: path };
  const ran = promisify(execFile)("bash", ["-c", command], { cwd, env });
  return (await ran.catch((error) => Promise.reject(new Error(error.message + error.stdout)))).stdout;
}

/** The versions that the project is tested with, so that another package's release cannot fail this test. */
const pinned = (command: string) =>
  command.replace(/ (@?[\w/-]+)(@\d+)?(?= |$)/g, (word, name) =>
    name in manifest.devDependencies ? ` ${name}@${manifest.devDependencies[name]}` : word,
  );

async function open(browser, url, options?) {
  const page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(PATIENTLY.timeout);
  await page.goto(url);
  const button = (name) => page.getByRole("button", { name, exact: true });
  async function send(text) {
    await page.getByPlaceholder("Message").fill(text);
    await button("Send").click();
    await page.getByText(`You said: ${text}. 1`).waitFor();
  }
  const idle = () => button("Send").click({ trial: true });
  return { page, button, send, idle, said: () => page.locator(".user, .assistant").allTextContents() };
}

async function tryIt(browser, url) {
  const { page, button, send, idle, said } = await open(browser, url);
  await send("Oslo");
  await page.reload();
  await expect.poll(said, PATIENTLY).toEqual(["Oslo", `You said: Oslo. ${WHOLE}`]);
  await send("Bergen");
  await button("Stop").click();
  await idle();
  const [address, stopped] = [page.url(), await said()];
  expect(stopped[3]).not.toContain(WHOLE);

  await page.getByRole("link", { name: "New chat" }).click();
  await page.getByRole("link", { name: "Oslo" }).waitFor();
  await page.getByPlaceholder("Search").fill("bergen");
  await page.getByRole("link", { name: "Bergen", exact: true }).click();
  await expect.poll(said, PATIENTLY).toEqual(stopped);

  const other = await open(browser, address);
  await other.idle();
  expect(await other.said()).toEqual([]);
}

async function tryWithPassword(browser, url) {
  expect((await fetch(`${url}/api/guest`, { method: "PUT" })).status).toBe(401);
  const password = /^CHAT_PASSWORD=(.+)/m.exec(readFileSync(at(".dev.vars"), "utf8"))[1];
  await (await open(browser, url, { httpCredentials: { username: "friend", password } })).send("Hello");
}

it("the tutorial leads from an empty folder to a chat that can be deployed", { timeout: 900_000 }, async () => {
  await shell(`npm pack --pack-destination '${path}'`, ".");
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const tries = [tryIt, tryWithPassword];
  let deployed = "";

  async function run(command: string) {
    // These need an account.
    if (/^npx wrangler (login|r2) ?/.test(command)) return;
    if (command.startsWith("npx wrangler deploy")) deployed = await shell(`${command} --dry-run --outdir out`);
    else if (command !== "npx wrangler dev") await shell(command.startsWith("npm install") ? pinned(command) : command);
    else {
      const worker = await startInWorkerd(at("node_modules/wrangler/bin/wrangler.js"), path, at(".wrangler"));
      await tries.shift()(browser, worker.url).finally(worker.stop);
    }
  }

  // A file's name ends the sentence before its code.
  const blocks = readFileSync("docs/tutorial.md", "utf8").matchAll(/(?:`([^`\n]+)`:\n\n)?^```(\w+)\n(.*?)^```/gms);
  for (const [, name, language, code] of blocks) {
    if (language !== "sh") write({ [name ?? expect.unreachable(`No file is named for ${code}`)]: code });
    else for (const command of code.trim().split("\n")) await run(command);
  }
  expect(tries).toEqual([]);
  expect(deployed).toContain("env.BUCKET (my-chat)");
  expect(readFileSync(at("out/worker.js"), "utf8")).toContain("Set CHAT_PASSWORD.");

  const paths = Object.fromEntries(
    ["react", "react-dom"].flatMap((name) => [
      [name, [resolve("node_modules/@types", name)]],
      [`${name}/*`, [resolve("node_modules/@types", name, "*")]],
    ]),
  );
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "preserve",
    jsx: "react-jsx",
    paths,
  };
  write({ "tsconfig.json": JSON.stringify({ compilerOptions, files: ["src/page.tsx"] }) });
  expect(await shell(`'${resolve("node_modules/.bin/tsc")}'`)).toBe("");
});
