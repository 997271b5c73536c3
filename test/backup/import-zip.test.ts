import { readFileSync } from "node:fs";
import { makeZip } from "client-zip";
import { describe, expect, test } from "vitest";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { growWithBranches } from "../../src/cli/commands/archives/branches.ts";
import { createStore } from "../../src/store.ts";
import { PATIENTLY, useServedFolder } from "../cli/run.ts";
import { idsOf } from "../support/sessions.ts";
import { fill, seenIn } from "./site.ts";

describe("import of a zip", PATIENTLY, () => {
  const served = useServedFolder();
  const { run, at, write } = served;
  const listed = async () => idsOf((await served.user.sessions()).sessions).sort();

  test("makes the session that export saved, and never replaces one", async () => {
    const session = served.user.session("s");
    const reference = await fill(session);
    const picture = await session.attachments.add("png", { name: "pasted", contentType: "image/png" });
    await session.history("pictures").append([picture]);
    const { info, report, ...before } = await seenIn(session, reference);
    await run("export s");
    expect(await run("import s.zip")).toMatchObject({ code: 1, stderr: expect.stringContaining("exists") });
    await session.delete();
    expect(await run("import s.zip")).toMatchObject({ code: 0, stderr: "" });
    const after = await seenIn(session, reference);
    expect(after).toMatchObject({ ...before, info: { title: "Trip", metadata: info.metadata } });
    expect([after.report[0], after.info.expiresAt]).toEqual([report[0], undefined]);
    expect((await session.attachments.stat(picture.reference))?.contentType).toBe("image/png");
    expect(await listed()).toEqual(["s"]);
  });

  test("names what is wrong with a zip, and leaves no session", async () => {
    const whole = readFileSync(at("s.zip"));
    const flipped = Buffer.from(whole);
    flipped[whole.indexOf("second answer")] ^= 1;
    const other = await new Response(makeZip([{ name: "a.txt", input: "a" }])).bytes();
    write({ "flipped.zip": flipped, "cut.zip": whole.subarray(0, 9000), "other.zip": other });
    const faults = {
      flipped: "main.jsonl does not match its checksum",
      cut: "not a whole zip",
      other: "no session.json",
    };
    for (const [name, fault] of Object.entries(faults))
      expect(await run(`import ${name}.zip --session new`)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(fault),
      });
    expect(await listed()).toEqual(["s"]);
  });

  test("takes one that was unpacked and zipped again on a Mac", async () => {
    const files = {
      "__MACOSX/chat/._session.json": "",
      "chat/session.json": '{"id":"chat","names":{"history/main.jsonl":"main"}}',
      "chat/history/main.jsonl": "1\n2\n",
      "chat/files/.DS_Store": "",
      "chat/files/a.txt": "a",
    };
    const zip = makeZip(Object.entries(files).map(([name, input]) => ({ name, input })));
    write({ "again.ZIP": await new Response(zip).bytes() });
    expect(await run("import again.ZIP")).toMatchObject({ code: 0, stderr: "" });
    expect((await run("ls chat --json")).json()).toMatchObject([{ name: "a.txt" }]);
    expect((await served.user.session("chat").history().read()).entries).toEqual([1, 2]);
  });
});

test("any tree of branches is rebuilt with its shape and order", async () => {
  const user = createStore({ bucket: memoryBucket() }).user({ tenant: "t", user: "u" });
  async function shapeOf(log, parent?: string) {
    const branches = (await log.branches()).filter((branch) => branch.parent === parent);
    return Promise.all(
      branches.map(async ({ id, position, newer }) => [
        position,
        newer,
        await log.readBranch(id),
        await shapeOf(log, id),
      ]),
    );
  }
  let nested = 0;
  for (let seed = 1; seed <= 40; seed++) {
    let state = seed * 7919;
    function below(most: number) {
      state = (state * 48271) % 2147483647;
      return state % most;
    }
    const [log, copy] = ["a", "b"].map((name) => user.session(`s${seed}`).history(name));
    await log.append(["start"]);
    for (let step = 0; step < 12; step++) {
      const [{ version, count }, branches] = [await log.read(), await log.branches()];
      if (branches.length && below(3) === 0) await log.switchBranch(branches[below(branches.length)].id);
      else await log.splice({ ifVersion: version, from: below(count + 1), keep: true, entries: [step, -step - 1] });
    }
    const branches = await log.branches();
    nested += branches.filter(({ parent }) => parent).length;
    await growWithBranches(copy, (await log.raw.read()).entries, branches, ({ id }) => log.raw.readBranch(id));
    expect((await copy.read()).entries).toEqual((await log.read()).entries);
    expect(await shapeOf(copy), `seed ${seed}`).toEqual(await shapeOf(log));
  }
  expect(nested).toBeGreaterThan(20);
});
