// examples/chat on two Node replicas that share only a bucket.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { afterAll, describe, expect, it, onTestFinished } from "vitest";
import { s3Bucket } from "../../src/bucket/s3/s3.ts";
import { createStore } from "../../src/store.ts";
import { startR2 } from "../support/workerd.ts";
import { launchChromium } from "./chromium.ts";
import { buildExample, newGuest, startOnNode } from "./example-hosts.ts";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const ENDING = "to run a shell command";

const [browser, r2] = await Promise.all([launchChromium(), startR2(), buildExample()]);
const { bucket, endpoint, region, credentials } = r2.options;
const keys = { AWS_ACCESS_KEY_ID: credentials.accessKeyId, AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey };
const settings = { S3_BUCKET: bucket, S3_ENDPOINT: endpoint, AWS_REGION: region, ...keys };
const [a, b] = await Promise.all([startOnNode(settings), startOnNode(settings)]);
afterAll(async () => {
  await Promise.all([browser.close(), a.stop(), b.stop()]);
  await r2.stop();
});

const openChat = async (options?) => (await newGuest(browser, options))(a.url);

/** Stores a thread for the tab's user, behind the page's back. */
async function seed(tab, id, messages) {
  const [{ value }] = await tab.page.context().cookies();
  const user = createHash("sha256").update(value).digest("hex").slice(0, 32);
  const session = createStore({ bucket: s3Bucket(r2.options) })
    .user({ tenant: "guests", user })
    .session(id);
  await session
    .history()
    .append(messages.map(([role, text], at) => ({ id: `m${at}`, role, parts: [{ type: "text", text }] })));
}

const times = (text, part) => text.split(part).length - 1;

it("has a host of under 100 lines, and imports the package only by its public names", async () => {
  const host = await Promise.all(
    ["host", "node", "worker"].map((name) => readFile(`examples/chat/${name}.ts`, "utf8")),
  );
  expect(times(host.join(""), "\n")).toBeLessThan(100);
  expect(host.join("")).not.toContain('from "../');
});

describe("an answer", () => {
  it("goes on after a reload on the other replica, which can stop it, and then continues", async () => {
    const tab = await openChat();
    await tab.send("Tell a story");
    await tab.says("The road went");
    await tab.page.goto(tab.on(b.url));
    await tab.button("Stop").waitFor();
    await expect.poll(() => tab.replies.locator("li").count()).toBeGreaterThan(2);
    await tab.button("Stop").click();
    await tab.says("Stopped.");
    await tab.idle();
    const said = await tab.replies.locator(".markdown").innerText();
    expect([times(said, "I wrote your message"), times(said, "The end.")]).toEqual([1, 0]);

    await tab.page.goto(tab.on(a.url));
    await tab.says("Stopped.");
    expect(await tab.replies.locator(".markdown").innerText()).toBe(said);
    await tab.button("Continue").click();
    await expect.poll(() => tab.replies.locator(".markdown").count()).toBe(2);
    expect([await tab.asked(), await tab.replies.count()]).toEqual([["Tell a story"], 1]);
    await tab.button("Stop").click();
  });

  it("is followed down the page until the reader scrolls up, and its link works meanwhile", async () => {
    const tab = await openChat({ viewport: { width: 400, height: 420 } });
    const scroller = tab.page.locator(".scroller");
    const place = () =>
      scroller.evaluate((box) => ({
        top: box.scrollTop,
        height: box.scrollHeight,
        below: box.scrollHeight - box.scrollTop - box.clientHeight,
      }));
    await tab.send("Tell a story");
    await expect.poll(async () => ((now) => now.top > 150 && now.below < 2)(await place())).toBe(true);

    // What is under a pressed button stays there.
    await scroller.hover();
    await tab.page.mouse.down();
    await expect.poll(async () => (await place()).below).toBeGreaterThan(20);
    await tab.page.mouse.up();
    await expect.poll(async () => (await place()).below).toBeLessThan(2);

    await tab.page.mouse.wheel(0, -5000);
    await tab.button("Go to the end").waitFor();
    const { height } = await place();
    const opening = tab.page.context().waitForEvent("page");
    // Several words arrive between the press and the release.
    await tab.replies.getByRole("link", { name: "note-1.md" }).click({ delay: 400 });
    const file = await opening;
    expect(await file.locator("pre").textContent()).toBe("Tell a story\n");
    await file.close();
    await expect.poll(async () => (await place()).height).toBeGreaterThan(height);
    expect((await place()).top).toBe(0);

    await tab.button("Go to the end").click();
    await expect.poll(async () => (await place()).below).toBeLessThan(2);
    await tab.button("Stop").click();
  });

  it("is kept as far as it had come when its replica dies, and the page finds it without a reload", async () => {
    const doomed = await startOnNode(settings);
    onTestFinished(() => doomed.stop());
    const tab = await (await newGuest(browser))(doomed.url);
    await tab.send("Tell a story");
    await tab.says("The road went");
    await doomed.stop("SIGKILL");
    const heir = await startOnNode({ ...settings, PORT: new URL(doomed.url).port });
    onTestFinished(() => heir.stop());
    await tab.says("This answer broke off.");
    await tab.idle();
    expect(await tab.replies.locator(".tool summary").innerText()).toContain("note-1.md");
    await tab.ask("$ ls");
    expect(await tab.page.getByRole("alert").count()).toBe(0);
  });
});

describe("a message", () => {
  it("stays as it was typed, in the thread, the title and the search", async () => {
    const typed = '2*3*4 <img src=x onerror="alert(1)"> __init__.py [a](javascript:alert(1))\n  &amp; 5~10';
    const tab = await openChat();
    await tab.ask(typed);
    await tab.page.goto(tab.on(b.url));
    await expect.poll(tab.asked).toEqual([typed]);
    await expect.poll(() => tab.page.getByRole("heading", { level: 1 }).textContent()).toContain("2*3*4 <img src=x");
    await tab.page.getByLabel("Search").fill("onerror");
    await tab.sidebar.locator("mark").first().waitFor();
    expect(await tab.page.locator("img, .user a, .user em, .user strong").count()).toBe(0);
  });

  it("is marked if it did not reach the server, and can be sent again", async () => {
    const tab = await openChat();
    await tab.page.context().setOffline(true);
    await tab.send("First");
    await tab.page.getByRole("article", { name: "Not saved" }).getByText("The server cannot be reached.").waitFor();
    await tab.page.context().setOffline(false);
    await tab.button("New chat").click();
    await tab.page.getByText("What shall we work on?").waitFor();
    await tab.page.goBack();
    await tab.button("Send again").waitFor();
    await tab.ask("$ true");
    expect(await tab.asked()).toEqual(["$ true"]);
    await tab.button("Send again").click();
    await tab.says(ENDING);
    await tab.idle();
    await tab.page.goto(tab.on(b.url));
    await expect.poll(tab.asked).toEqual(["$ true", "First"]);
  });

  it("loses its mark if it was stored and only the answer was lost", async () => {
    const tab = await openChat();
    await tab.page.route("**/api/chat", async (route) => route.fetch().then(() => route.abort()));
    await tab.send("Only once");
    await tab.says(ENDING);
    expect([await tab.asked(), await tab.page.getByRole("alert").count()]).toEqual([["Only once"], 0]);
  });

  it("is marked if another tab's run refuses it, and that run is then followed", async () => {
    const open = await newGuest(browser);
    const one = await open(a.url);
    const other = await open(one.on(b.url));
    await other.page.getByLabel("Message", { exact: true }).fill("Me too");
    await one.send("Tell a story");
    await one.says("The road went");
    await other.button("Send").click();
    await other.page.getByRole("article", { name: "Not saved" }).getByText("Another run holds this thread").waitFor();
    await other.says("The road went");
    await other.button("Discard").click();
    await other.button("Stop").click();
    await one.says("Stopped.");
    expect([await other.asked(), await other.page.getByRole("alert").count()]).toEqual([["Tell a story"], 0]);
  });

  it("comes back with its replies if an edit of it is not stored", async () => {
    const tab = await openChat();
    await tab.ask("Oslo");
    await tab.page.context().setOffline(true);
    await tab.button("Edit").click();
    await tab.page.getByLabel("Edited message").fill("Bergen");
    await tab.button("Save").click();
    await tab.page.getByText("Edit not saved.").waitFor();
    await expect.poll(async () => [await tab.asked(), await tab.replies.count()]).toEqual([["Oslo"], 1]);
    await tab.page.context().setOffline(false);
    await tab.button("Send again").click();
    await tab.page.getByText("2 / 2").waitFor();
    expect(await tab.asked()).toEqual(["Bergen"]);
  });
});

it("runs a shell command only once it is approved, on either replica", async () => {
  const tab = await openChat();
  await tab.ask("$ echo no > denied.txt");
  await tab.button("Deny").click();
  await tab.says("I have not run it");
  await tab.idle();
  await tab.ask("$ seq 3 | tee -a n.txt | wc -l");
  expect(await tab.files()).toEqual({});
  await tab.page.goto(tab.on(b.url));
  await tab.button("Approve").click();
  await tab.says("I ran that");
  await tab.idle();
  expect(await tab.page.locator(".tool small").allTextContents()).toEqual(["Denied", "Done"]);
  expect((await tab.page.locator(".output").innerText()).trim()).toBe("3");
  expect(await tab.files()).toEqual({ "n.txt": "1\n2\n3\n" });
});

it("takes the files along through an edit, a switch, a rewind and its undoing", async () => {
  const tab = await openChat();
  await tab.ask("Oslo");
  await tab.ask("By train");
  await tab.button("Edit").first().click();
  await tab.page.getByLabel("Edited message").fill("Bergen");
  await tab.button("Save").click();
  await tab.page.getByText("2 / 2").waitFor();
  expect([await tab.asked(), await tab.files()]).toEqual([["Bergen"], { "note-1.md": "Bergen\n" }]);

  await tab.page.goto(tab.on(b.url));
  await tab.button("Previous version").click();
  await expect.poll(tab.asked).toEqual(["Oslo", "By train"]);
  const both = { "note-1.md": "Oslo\n", "note-2.md": "By train\n" };
  expect(await tab.files()).toEqual(both);
  await tab.button("Changes").last().click();
  expect(await tab.page.locator("dialog .added").innerText()).toBe("+By train");
  await tab.button("Close").click();

  await tab.button("Rewind to before this").last().click();
  await expect.poll(tab.asked).toEqual(["Oslo"]);
  expect(await tab.files()).toEqual({ "note-1.md": "Oslo\n" });
  await tab.page.goto(tab.on(a.url));
  await tab.button("Undo").click();
  await expect.poll(tab.asked).toEqual(["Oslo", "By train"]);
  expect(await tab.files()).toEqual(both);

  await tab.button("Regenerate").last().click();
  await tab.replies.last().getByText("2 / 2").waitFor();
});

it("uploads attachments with progress, gives them to the agent, and keeps them through an edit", async () => {
  const tab = await openChat();
  const network = await tab.page.context().newCDPSession(tab.page);
  const limit = (uploadThroughput) =>
    network.send("Network.emulateNetworkConditions", {
      offline: false,
      latency: 0,
      downloadThroughput: -1,
      uploadThroughput,
    });
  const picker = tab.page.locator("input[type=file]");
  await limit(50_000);
  await picker.setInputFiles({ name: "slow.bin", mimeType: "application/octet-stream", buffer: Buffer.alloc(6e6) });
  await expect.poll(() => tab.page.getByRole("progressbar").evaluate(({ value }) => value > 0 && value < 1)).toBe(true);
  expect(await tab.button("Send").isDisabled()).toBe(true);
  await tab.button("Remove slow.bin").click();
  await limit(-1);

  await picker.setInputFiles([
    { name: "dot #1.png", mimeType: "image/png", buffer: PNG },
    { name: "Übersicht.csv", mimeType: "text/csv", buffer: Buffer.alloc(9e6, "a,b\n") },
  ]);
  await tab.ask("Look");
  await tab.says("I got 2 files");
  await tab.page.goto(tab.on(b.url));
  await tab.button("Edit").click();
  await tab.page.getByLabel("Edited message").fill("Look again");
  await tab.button("Save").click();
  await tab.page.getByText("2 / 2").waitFor();
  await tab.says("I got 2 files");
  await expect.poll(() => tab.page.getByAltText("dot #1.png").evaluate((picture) => picture.naturalWidth)).toBe(1);
  await tab.ask("$ stat -c %s attachments/*/*.csv");
  await tab.button("Approve").click();
  expect((await tab.page.locator(".output").innerText()).trim()).toBe("9000000");
});

it("lists, pins, searches, renames and deletes chats", async () => {
  const tab = await openChat();
  const listed = (name) => tab.sidebar.getByRole("region", { name }).getByRole("link").allTextContents();
  await tab.ask("$ echo one");
  await tab.ask("$ echo Tromsø");
  await tab.button("Pin").click();
  await expect.poll(() => listed("Pinned")).toEqual(["$ echo one"]);
  await tab.button("New chat").click();
  await tab.page.getByText("What shall we work on?").waitFor();
  await tab.ask("$ echo two");
  await tab.page.goto(tab.on(b.url));
  await expect
    .poll(async () => [await listed("Pinned"), await listed("Recent")])
    .toEqual([["$ echo one"], ["$ echo two"]]);

  await tab.page.getByLabel("Search").fill("TROMSØ");
  await tab.sidebar.locator("mark").last().click();
  expect(await tab.page.locator(".sought .typed").innerText()).toBe("$ echo Tromsø");
  await tab.page.getByLabel("Search").fill("");
  const current = tab.sidebar.getByRole("region", { name: "Pinned" });
  tab.page.once("dialog", (prompt) => prompt.accept("North"));
  await current.getByRole("button", { name: "Rename" }).click();
  await expect.poll(() => listed("Pinned")).toEqual(["North"]);
  tab.page.once("dialog", (question) => question.accept());
  await current.getByRole("button", { name: "Delete" }).click();
  await tab.page.getByText("What shall we work on?").waitFor();
  await expect.poll(async () => [await listed("Pinned"), await listed("Recent")]).toEqual([[], ["$ echo two"]]);
});

it("lets a chat be deleted in mid-answer, while another replica follows it", async () => {
  const open = await newGuest(browser);
  const one = await open(a.url);
  await one.send("Tell a story");
  await one.says("The road went");
  const other = await open(b.url);
  await other.sidebar.getByRole("link", { name: "Tell a story" }).click();
  await other.says("The road went");
  other.page.once("dialog", (question) => question.accept());
  await other.button("Delete").click();
  await one.page.getByText("What shall we work on?").waitFor();
  await one.page.reload();
  await one.sidebar.getByText("No chats yet.").waitFor();
  expect(await one.files()).toEqual({});
});

it("names what is wrong with an address", async () => {
  const { page } = await openChat();
  await page.goto(`${a.url}/#chat=..`);
  expect(await page.getByRole("alert").innerText()).toContain('The session id cannot be ".."');
});

it("keeps a chat from another user, who sees it only through a share link, until that is revoked", async () => {
  const ann = await openChat();
  await ann.ask("A private plan");
  const bob = await (await newGuest(browser))(ann.on(b.url));
  await bob.sidebar.getByText("No chats yet.").waitFor();
  expect([await bob.asked(), await bob.files()]).toEqual([[], {}]);
  expect((await bob.page.goto(a.url + (await ann.replies.getByRole("link").getAttribute("href")))).status()).toBe(404);

  await ann.button("Share").click();
  await ann.button("Create link").click();
  const url = await ann.page.getByRole("link", { name: "2 messages" }).getAttribute("href");
  await bob.page.context().clearCookies();
  await bob.page.goto(url.replace(a.url, b.url));
  await bob.page.getByText("I wrote your message").waitFor();
  await ann.button("Revoke").click();
  await ann.button("Revoke").waitFor({ state: "detached" });
  await bob.page.reload();
  await bob.page.getByText("revoked").first().waitFor();
});

it("shows a model's Markdown, runs none of it, and loads no picture that it names", async () => {
  const tab = await openChat();
  const text = `<img src=x onerror=alert(1)> R&amp;D [run](javascript:alert(1)) ![chart](${b.url}/chart.png) [up](../../x)

| a | b |
|---|---|
| **1** | \`<2>\` |`;
  await seed(tab, "markdown", [
    ["assistant", text],
    ["assistant", ">".repeat(20_000)],
  ]);
  await tab.page.goto(`${a.url}/#chat=markdown`);
  const reply = tab.replies.first();
  await expect.poll(() => reply.locator("td").allTextContents()).toEqual(["1", "<2>"]);
  expect(await reply.innerText()).toContain("<img src=x onerror=alert(1)> R&D run chart up");
  expect(await reply.locator("a[href]").evaluateAll((links) => links.map(({ href }) => href))).toEqual([
    `${b.url}/chart.png`,
    `${a.url}/api/storage/v1/sessions/markdown/files/..%2F..%2Fx`,
  ]);
  expect([await tab.page.locator("img").count(), await tab.replies.count()]).toEqual([0, 2]);
});

it("opens a long thread at its end, and goes back to the message that a search found", async () => {
  const tab = await openChat();
  await seed(
    tab,
    "long",
    Array.from({ length: 130 }, (_, at) => [at % 2 ? "assistant" : "user", at === 4 ? "needle" : `line ${at}`]),
  );
  await tab.page.goto(`${a.url}/#chat=long`);
  const isInView = (locator) =>
    locator.evaluate((element) => ((box) => box.top > 0 && box.bottom < innerHeight)(element.getBoundingClientRect()));
  await expect.poll(() => isInView(tab.page.getByText("line 129"))).toBe(true);
  expect(await tab.page.getByRole("article").count()).toBe(50);
  await tab.page.getByLabel("Search").fill("needle");
  await tab.sidebar.locator("mark").click();
  await expect.poll(() => isInView(tab.page.locator(".sought"))).toBe(true);
  expect([await tab.page.getByRole("article").count(), await tab.button("Show earlier messages").count()]).toEqual([
    130, 0,
  ]);
});
