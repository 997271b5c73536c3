// examples/chat in the two ways that need no bucket of one's own.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { launchChromium } from "./chromium.ts";
import { buildExample, newGuest, startInWorkerd, startOnNode } from "./example-hosts.ts";

const [browser] = await Promise.all([launchChromium(), buildExample()]);
afterAll(() => browser.close());

it.each([
  ["on Node, on a folder", (FOLDER) => startOnNode({ FOLDER })],
  [
    "as a Worker, on R2",
    (folder) => startInWorkerd(resolve("node_modules/wrangler/bin/wrangler.js"), "examples/chat", folder),
  ],
])("%s, it survives a reload, takes a file, runs the shell, rewinds and shares", async (_, start) => {
  const folder = await mkdtemp(join(tmpdir(), "haversack-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  const host = await start(folder);
  onTestFinished(() => host.stop());
  const tab = await (await newGuest(browser))(host.url);

  await tab.send("Pack the tent.");
  await tab.says("I am a script");
  await tab.page.reload();
  await tab.says("to run a shell command");
  await tab.idle();
  expect(await tab.replies.locator(".markdown").innerText()).toMatch(
    /^I wrote your message to note-1.md. I am a script.*\*\.md\.$/s,
  );
  await tab.sidebar.getByRole("link", { name: "Pack the tent." }).waitFor();

  await tab.page
    .locator("input[type=file]")
    .setInputFiles({ name: "n.txt", mimeType: "text/plain", buffer: Buffer.from("b\na\n") });
  await tab.ask("Here");
  await tab.ask("$ sort attachments/*/n.txt > sorted.txt; rm note-1.md");
  await tab.button("Approve").click();
  await tab.says("I ran that");
  await tab.idle();
  const after = await tab.files();
  expect([after["sorted.txt"], after["note-1.md"]]).toEqual(["a\nb\n", undefined]);
  await tab.button("Rewind to before this").last().click();
  await tab.button("Undo").waitFor();
  const before = await tab.files();
  expect([before["sorted.txt"], before["note-1.md"]]).toEqual([undefined, "Pack the tent.\n"]);

  await tab.button("Share").click();
  await tab.button("Create link").click();
  await tab.page.goto(await tab.page.getByRole("link", { name: "4 messages" }).getAttribute("href"));
  await tab.page.getByText("I got your file").waitFor();
});
