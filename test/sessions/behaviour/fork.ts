import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { expectError, newTenant, numbered } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

const entries = numbered(100);

async function withSource(site: Site) {
  const tenant = newTenant(site);
  const source = tenant.session("source");
  await source.update({ title: "Plans", metadata: { topic: 1 } });
  await source.history().append(entries);
  await source.history("Sub/agent").append(["aside"]);
  await source.state("agent").put({ step: 3 });
  await source.files.write("out/a.txt", "file");
  await source.files.createDirectory("empty");
  await source.notes.write("n.md", "note");
  return tenant;
}

export function forkBehaviour(site: Site) {
  it("copies everything, and stays whole when its source is deleted", async () => {
    const { user, session } = await withSource(site);
    await user().fork("source", "copy");
    await session("source").delete();
    const copy = session("copy");
    expect(await copy.info()).toMatchObject({ title: "Plans", metadata: { topic: 1 } });
    expect((await copy.history().read()).entries).toEqual(entries);
    expect((await copy.history("Sub/agent").read()).entries).toEqual(["aside"]);
    expect(await copy.state("agent").get()).toMatchObject({ value: { step: 3 } });
    expect(await (await copy.files.read("out/a.txt"))?.text()).toBe("file");
    expect(await copy.files.list("empty")).toMatchObject({ entries: [] });
    expect(await (await copy.notes.read("n.md"))?.text()).toBe("note");
  });

  it("forks at a position without files, and leaves its source whole when deleted", async () => {
    const { user, session } = await withSource(site);
    await user().fork("source", "branch", { at: 40, files: false, title: "Branch" });
    const branch = session("branch");
    await branch.history().append(["new"]);
    expect((await branch.history().read()).entries).toEqual([...entries.slice(0, 40), "new"]);
    expect([
      await branch.state("agent").get(),
      (await branch.files.list())?.entries,
      (await branch.info())?.title,
    ]).toEqual([null, [], "Branch"]);
    await branch.delete();
    expect((await session("source").history().read()).entries).toEqual(entries);
  });

  it("refuses a missing source, a position past the end and an id in use, and harms neither side", async () => {
    const { user, session } = await withSource(site);
    await session("taken").history().append(["mine"]);
    await expectError(user().fork("nowhere", "new"), "not_found", "nowhere");
    await expectError(user().fork("source", "new", { at: 101 }), "invalid_request", "100 entries");
    await expectError(user().fork("source", "taken"), "already_exists", "taken");
    await expectError(user().fork("source", "source"), "already_exists");
    expect(await session("new").info()).toBeNull();
    expect((await session("taken").history().read()).entries).toEqual(["mine"]);
    expect((await session("source").history().read()).count).toBe(100);
  });

  it("exports a whole session as a zip that unzip opens", async () => {
    const { session } = await withSource(site);
    const folder = mkdtempSync(join(tmpdir(), "haversack-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, "s.zip"), await new Response(await session("source").zip()).bytes());
    execFileSync("unzip", ["-q", "s.zip"], { cwd: folder });
    const text = (name: string) => readFileSync(join(folder, name), "utf8");

    expect(text("history/main.jsonl")).toBe(entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
    expect(JSON.parse(text("session.json"))).toMatchObject({
      title: "Plans",
      names: { "history/!sub~2fagent.jsonl": "Sub/agent" },
    });
    expect([text("state/agent.json"), text("files/out/a.txt"), text("notes/n.md")]).toEqual([
      '{"step":3}\n',
      "file",
      "note",
    ]);
    expect(statSync(join(folder, "files/empty")).isDirectory()).toBe(true);
    await expectError(session("nowhere").zip(), "not_found");
  });
}
