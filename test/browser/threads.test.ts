import { readFile } from "node:fs/promises";
import { createUIMessageStream } from "ai";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { createChat } from "../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../src/agents/index.ts";
import { createRemoteStore } from "../../src/client/index.ts";
import { answer, button, onRow, row, said, textOf, useConsole } from "./site.ts";

const visit = useConsole();

const link = (page: Page, name: string | RegExp) => page.getByRole("link", { name });
const sheet = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

/** A thread whose answer was regenerated, as a chat adapter leaves it. Each answer has written plan.md. */
async function regenerated() {
  const site = await visit();
  const session = site.user.session("s");
  const { files } = session;
  const log = session.history();
  const reply = (id: string, text: string) => ({ id, ...said(text), haversack: { files: [id] } });
  await files.write("plan.md", "Budget: 10\n");
  await files.track("a1").write("plan.md", "Budget: 20\n");
  const { version } = await log.append([{ id: "q", ...said("Raise it", "user") }, reply("a1", "Doubled")]);
  await files.undo("a1");
  await files.track("a2").write("plan.md", "Budget: 30\n");
  await log.splice({ ifVersion: version, from: 1, keep: true, entries: [reply("a2", "Tripled")] });
  return { ...site, session, log, files, plan: () => textOf(files, "plan.md") };
}

describe("a branch", () => {
  test("is read without a change, and a switch takes the files along", async () => {
    const { page, open, log, plan } = await regenerated();
    await open({ session: "s" });
    await link(page, "Branch 1").click();
    await sheet(page, "Branch").getByText("Doubled").waitFor();
    expect([(await log.read()).entries[1].id, await plan()]).toEqual(["a2", "Budget: 30\n"]);
    await button(page, "Switch to this branch").click();
    await answer(page, "Switch");
    await link(page, "Branch 2").waitFor();
    await page.getByLabel("Transcript").getByText("Doubled").waitFor();
    expect([(await log.read()).entries[1].id, await plan()]).toEqual(["a1", "Budget: 20\n"]);

    await link(page, "Branch 2").click();
    await button(page, "Erase").click();
    await answer(page, "Erase");
    await link(page, "Branch 2").waitFor({ state: "detached" });
    expect(await log.branches()).toEqual([]);
  });

  test("that the AI SDK's adapter made is switched to, and the adapter goes on from there", async () => {
    const { page, open, url, tokenWith, user } = await visit();
    const store = createRemoteStore({ url, token: () => tokenWith() });
    let turn = 0;
    const agent = ({ run }) =>
      createUIMessageStream({
        execute: async ({ writer }) => {
          await (await run.files()).write("a.txt", `Turn ${++turn}`);
          writer.write({ type: "data-turn", data: turn });
        },
      });
    const chat = createChat({ harness: createHarness({ store }), agent });
    const ids = { tenant: "any", user: "any", session: "s" };
    const messages = [{ id: "q", role: "user", parts: [{ type: "text", text: "Write" }] }];
    for (const trigger of ["submit-message", "regenerate-message"]) {
      const body = JSON.stringify({ id: "s", messages, trigger });
      const request = new Request(url, { method: "POST", headers: { "Content-Type": "application/json" }, body });
      await (await chat.respond(request, ids)).text();
    }
    const [, second] = await chat.load(ids);
    await open({ session: "s" });
    await link(page, "Branch 1").click();
    await button(page, "Switch to this branch").click();
    await answer(page, "Switch");
    await link(page, "Branch 2").waitFor();
    await page.getByLabel("Transcript").getByText('"data":1').waitFor();
    await link(page, "Changes to files").click();
    await page.getByText("+Turn 1").waitFor();
    expect(await textOf(user.session("s").files, "a.txt")).toBe("Turn 1");
    expect(await chat.switchBranch(ids, second.id)).toMatchObject({ conflicts: [], skipped: [] });
    expect(await textOf(user.session("s").files, "a.txt")).toBe("Turn 2");
  });

  test("is not switched to during a run, and a switch names the files that it left", async () => {
    const { page, open, log, files, plan } = await regenerated();
    const lease = { value: { run: "r", until: Date.now() + 600_000 }, leaseMs: 600_000 };
    await log.commit({ space: "haversack", values: { lease } });
    await open({ session: "s", branch: (await log.branches())[0].id });
    await button(page, "Switch to this branch").click();
    await answer(page, "Switch");
    await page.getByText("Another run holds this thread").waitFor();
    await log.commit({ space: "haversack", values: { lease: null } });
    await files.write("plan.md", "Mine\n");
    await answer(page, "Switch");
    await page.getByText("Left alone, because of later changes: “plan.md”").waitFor();
    expect([(await log.read()).entries[1].id, await plan()]).toEqual(["a1", "Mine\n"]);
  });

  test("is not switched to over a dead run, whose events stay for its adapter to save", async () => {
    const { page, open, log } = await regenerated();
    const lease = { value: { run: "r", until: 0 }, leaseMs: 1 };
    await log.commit({ space: "haversack", values: { lease }, journal: { append: ["recorded"] } });
    const stored = () => log.snapshot({ space: "haversack", journalFrom: 0, branches: true });
    await expect.poll(async () => (await stored()).values.lease.lapsed).toBe(true);
    const before = await stored();
    await open({ session: "s", branch: before.branches[0].id });
    await button(page, "Switch to this branch").click();
    await answer(page, "Switch");
    await page.getByText("A run on this thread has died").waitFor();
    expect(await stored()).toEqual(before);
  });

  test("that a rewind left at the end is offered, and so is one that hangs on it", async () => {
    const { page, open, log } = await regenerated();
    await log.splice({ ifVersion: (await log.read()).version, from: 0, keep: true });
    await open({ session: "s" }, { scopes: ["read"] });
    await link(page, "Branch 1").click();
    await sheet(page, "Branch").getByText("Tripled").waitFor();
    await sheet(page, "Branch").getByRole("link", { name: "Branch 1" }).click();
    await sheet(page, "Branch").getByText("Doubled").waitFor();
    expect(await page.getByRole("button", { name: /Switch|Erase/ }).count()).toBe(0);
  });
});

test("a turn's changes are a diff, with undo and redo, which replace later work only when told to", async () => {
  const { page, open, files, plan } = await regenerated();
  await open({ session: "s" });
  await row(page, 1).getByRole("link", { name: "Changes to files" }).click();
  await expect
    .poll(() => page.locator(".diff :is(.added, .deleted)").allInnerTexts())
    .toEqual(["-Budget: 10", "+Budget: 30"]);
  for (const [verb, report, text] of [
    ["Undo", "Undone for “plan.md”", "Budget: 10\n"],
    ["Redo", "Redone for “plan.md”", "Budget: 30\n"],
  ]) {
    await button(page, verb).click();
    await answer(page, verb);
    await page.getByText(report).waitFor();
    expect(await plan()).toBe(text);
  }
  await files.write("plan.md", "Mine\n");
  await button(page, "Undo").click();
  await answer(page, "Undo");
  await button(page, "Undo anyway").click();
  expect(await plan()).toBe("Mine\n");
  await answer(page, "Undo");
  await expect.poll(plan).toBe("Budget: 10\n");
});

test("a file's earlier version is shown, downloaded and restored, even once the file has gone", async () => {
  const { user, page, open } = await visit();
  const { files, history } = user.session("s");
  await files.write("a.txt", "first");
  await files.track("r1").write("a.txt", "second");
  await files.track("r2").delete("a.txt");
  await history().append([{ id: "r2", ...said("Deleted it") }]);
  await open({ session: "s" });
  await onRow(page, 0, "Look for changes to files");
  await link(page, "a.txt").click();
  await page.getByText("There is no such file").waitFor();
  await page.getByLabel("Version").selectOption({ index: 2 });
  await page.getByText("first", { exact: true }).waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  expect(await readFile(await download.path(), "utf8")).toBe("first");
  await button(page, "Restore").click();
  await answer(page, "Restore");
  await page.getByText("This is an earlier version").waitFor({ state: "detached" });
  expect(await textOf(files, "a.txt")).toBe("first");
});

test("an attachment opens as a preview, in a share too, and one that is missing says so", async () => {
  const { user, page, open } = await visit();
  const session = user.session("s");
  const { reference } = await session.attachments.add("a,b\n1,2\n", { name: "t.csv" });
  const parts = [reference, `attachment:${"0".repeat(32)}/gone.txt`].map((url) => ({ type: "file", url }));
  await session.history().append([{ role: "user", parts }]);
  const { url } = await session.share();
  for (const go of [() => page.goto(url), () => open({ session: "s" })]) {
    await go();
    await link(page, "t.csv").click();
    await expect.poll(() => page.locator("th, td").allInnerTexts()).toEqual(["a", "b", "1", "2"]);
    await page.keyboard.press("Escape");
    await expect.poll(() => page.locator(":focus").innerText()).toContain("t.csv");
    await button(page, "Download gone.txt").click();
    await page.getByText("This attachment is no longer there").waitFor();
  }
});

test("sessions are pinned and archived in their metadata, which keeps its other fields", async () => {
  const { user, page, open } = await visit();
  const session = user.session("a");
  const { updatedAt } = await session.update({ metadata: { project: 7 } });
  await user.session("b").update({ metadata: { archived: false, pinned: false } });
  const listed = () => page.locator(".sidebar :is(h2, .item strong)").allTextContents();
  await open({ session: "a" });
  await expect.poll(listed).toEqual(["b", "a"]);
  await button(page, "Pin").click();
  await expect.poll(listed).toEqual(["Pinned", "a", "Recent", "b"]);
  await button(page, "Archive").click();
  await expect.poll(listed).toEqual(["b"]);
  await button(page, "Archived").click();
  await expect.poll(listed).toEqual(["a"]);
  await button(page, "Unpin").click();
  await button(page, "Unarchive").click();
  await page.getByText("Nothing is archived").waitFor();
  await expect.poll(() => session.info()).toEqual(expect.objectContaining({ metadata: { project: 7 }, updatedAt }));
});

test("a share is made up to a message, listed and revoked", async () => {
  const { page, open, session } = await regenerated();
  await open({ session: "s" });
  await onRow(page, 0, "Share up to here");
  await sheet(page, "Sharing").getByText("Raise it").waitFor();
  await page.getByLabel("Also show the files").check();
  await page.getByLabel("Link ends").selectOption({ label: "In a day" });
  await button(page, "Create link").click();
  await page.getByText("1 entry and the files").waitFor();
  const url = await page.getByLabel("Link", { exact: true }).inputValue();
  const shared = await (await fetch(url)).json();
  expect(shared).toMatchObject({ entries: [{ id: "q" }], files: true });
  expect(Date.parse(shared.expiresAt) - Date.parse(shared.createdAt)).toBeCloseTo(86_400_000, -4);

  await button(page, "Revoke").click();
  await answer(page, "Revoke");
  await page.getByText("This session is not shared").waitFor();
  expect([(await fetch(url)).status, (await session.shares()).shares]).toEqual([403, []]);
});
