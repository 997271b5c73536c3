import { describe, expect, it } from "vitest";
import { copyPathOf, parseReference } from "../../src/contract/attachments.ts";
import { PART_BYTES } from "../../src/wire/upload.ts";
import { unzip } from "../simulation/forks/unzip.ts";
import { expectError, newTenant } from "../support/sessions.ts";
import { useSite, WAYS } from "../support/ways.ts";
import { picture } from "./pictures.ts";

describe.each(WAYS)("attachments through $name", (way) => {
  const site = useSite(way);

  /** A thread with a message for each text, which names an attachment of that text, with a copy among the files. */
  async function threadOf(...texts) {
    const tenant = newTenant(site);
    const session = tenant.session();
    const references = [];
    for (const text of texts) {
      const { reference } = await session.attachments.add(text, { name: "a.txt" });
      await session.attachments.copyToFiles(reference);
      references.push(reference);
    }
    const { version } = await session.history().append(references.map((url, at) => ({ id: `m${at}`, url })));
    const held = async () => (await Promise.all(texts.map(tenant.holding))).map((keys) => keys.length);
    return { ...tenant, references, version, held };
  }

  it("come back by reference and by link, in their own session only, and cannot be replaced", async () => {
    const { session } = newTenant(site);
    const file = new File(["oslo"], "Ä b&c+(1)#?%.csv", { type: "text/csv" });
    const { reference, ...facts } = await session().attachments.add(file);
    expect(facts).toEqual({ name: file.name, size: 4 });
    const { attachments } = session();
    expect(await attachments.stat(reference)).toMatchObject({ size: 4, contentType: "text/csv" });
    const [{ url }] = await attachments.links([reference]);
    expect(await (await fetch(url)).text()).toBe("oslo");
    await expectError(attachments.raw.write(parseReference(reference).path, "other"), "precondition_failed");
    expect(await (await attachments.read(reference, { range: { offset: 1 } })).text()).toBe("slo");
    expect(await session("other").attachments.read(reference)).toBeNull();
    expect((await session().files.list()).entries).toEqual([]);
  });

  it("refuse what is no reference, and a path that is no attachment's", async () => {
    const { attachments } = newTenant(site).session();
    const id = "a".repeat(32);
    for (const text of ["a.txt", `attachment:${id}/..`, `attachment:${id}/..%2F..%2Fsession.json`, "attachment:../x"])
      await expectError(attachments.read(text), "invalid_request", /no reference/);
    for (const path of ["a.txt", `${id}/a/b`]) await expectError(attachments.raw.write(path, "x"), "invalid_path");
  });

  it("go up in parts with progress, and leave with their copy", async () => {
    const { session, keys } = newTenant(site);
    const [bytes, progress] = [picture(PART_BYTES + 1000), []];
    const options = { name: "large.png", onProgress: (sent) => progress.push(sent) };
    const { reference } = await session().attachments.add(new Blob([bytes]), options);
    expect(progress).toEqual([PART_BYTES, bytes.length]);
    const { path } = await session().attachments.copyToFiles(reference);
    expect(bytes.equals(await (await session().files.read(path)).bytes())).toBe(true);
    await session().history().append([reference]);
    await session().history().delete();
    expect((await keys()).filter((key) => key.endsWith("large.png"))).toEqual([]);
  });

  it("leave with a redaction, which takes no other, named or not", async () => {
    const { session, log, version, held, holding } = await threadOf("FIRST", "SECOND");
    await session().attachments.add("UNSENT");
    await log().splice({ from: 0, remove: 1, entries: [{ id: "m0", text: "[redacted]" }], ifVersion: version });
    expect([await held(), await holding("UNSENT")]).toMatchObject([[0, 2], { length: 1 }]);
  });

  it("stay while a branch, another log or a state document names them", async () => {
    const { session, log, version, references, held } = await threadOf("FIRST", "SECOND", "THIRD");
    await log("aside").append([{ text: `See ${references[0]}` }]);
    await session().state("pinned").put(references[1]);
    const { branch } = await log().splice({ from: 0, keep: true, ifVersion: version });
    expect(await held()).toEqual([2, 2, 2]);
    await log().eraseBranch(branch);
    expect(await held()).toEqual([2, 2, 0]);
    await log("aside").delete();
    expect(await held()).toEqual([0, 2, 0]);
  });

  it("leave a copy that has been changed, which a new copy does not replace either", async () => {
    const { session, log, references, held } = await threadOf("FIRST");
    const { path } = await session().attachments.copyToFiles(references[0]);
    await session().files.write(path, "own work");
    await session().attachments.copyToFiles(references[0]);
    await log().delete();
    expect([await held(), await (await session().files.read(path)).text()]).toEqual([[0], "own work"]);
  });

  it("are forked as far as the messages are, zipped, counted and deleted", async () => {
    const { user, tenant, session, references, held } = await threadOf("FIRST", "SECOND");
    await user().fork("s", "whole");
    await user().fork("s", "early", { at: 1 });
    await user().fork("s", "bare", { files: false });
    const zipped = [...(await unzip(await session().zip())).keys()];
    const paths = references.map((reference) => parseReference(reference).path);
    expect(zipped).toEqual(
      expect.arrayContaining(paths.flatMap((at) => [`attachments/${at}`, `files/${copyPathOf(at)}`])),
    );
    await session().delete();
    expect(await held()).toEqual([5, 3]);
    const texts = (id) =>
      Promise.all(references.map(async (each) => (await session(id).attachments.read(each))?.text()));
    expect([await texts("whole"), await texts("early")]).toEqual([
      ["FIRST", "SECOND"],
      ["FIRST", undefined],
    ]);

    const usage = async () => (await site.replica().tenant(tenant).usage()).bytes;
    const before = await usage();
    await session("whole").attachments.add(picture(100_000));
    expect((await usage()) - before).toBeGreaterThanOrEqual(100_000);
  });
});
