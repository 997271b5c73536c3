import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { snapshot, verdict } from "../support/service.ts";
import { said, sharingSite, THREAD } from "./site.ts";

const [q1, a1, q2, a2] = THREAD;

describe("a share up to a1", () => {
  test.each([
    ["later turns", ({ history }) => history.append([said("q3")]), [q1, a1]],
    ["a regenerated answer", ({ splice }) => splice({ from: 1, keep: true, entries: [said("a1b")] }), [q1]],
    ["an edit that keeps the id", ({ splice }) => splice({ from: 0, keep: true, entries: [said("q1", "new")] }), []],
    [
      "a merge that adds to the answer",
      ({ history }) => history.merge([said("a1", "more")], { replace: ["a1"] }),
      [q1],
    ],
    ["a redaction", ({ splice }) => splice({ from: 0, remove: 1, entries: [said("q1", "[redacted]")] }), [a1]],
    ["a removal that moves later messages up", ({ splice }) => splice({ from: 0, remove: 1 }), [a1]],
    ["a redaction behind it", ({ splice }) => splice({ from: 2, remove: 1 }), [q1, a1]],
    ["a clear and new turns", ({ splice }) => splice({ from: 0, entries: [said("q1", "new"), said("a1", "new")] }), []],
    [
      "a delete of the log and the same turns",
      ({ history }) => history.delete().then(() => history.append(THREAD)),
      [],
    ],
  ])("after %s", async (_, change, entries) => {
    const site = await sharingSite();
    const share = await site.session.share({ upTo: "a1" });
    expect((await site.shown(share)).entries).toEqual([q1, a1]);
    await change(site);
    expect(await site.shown(share)).toEqual({ entries, withheld: 2 - entries.length });
  });

  test("shows no other branch, and its own again when that is switched back to", async () => {
    const { session, history, splice, shown } = await sharingSite();
    const { branch } = await splice({ from: 1, keep: true, entries: [said("a1b")] });
    const share = await session.share();
    const back = await history.switchBranch(branch);
    expect((await shown(share)).entries).toEqual([q1]);
    await history.switchBranch(back.branch);
    expect((await shown(share)).entries).toEqual([q1, said("a1b")]);
  });
});

test("whatever is done to the log, a share shows only shared entries that it still holds, in order", async () => {
  const step = fc.record({ kind: fc.constantFrom("append", "cut", "keep", "switch"), at: fc.nat(), size: fc.nat(2) });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 6 }), fc.integer({ min: 1, max: 4 }), async (steps, upTo) => {
      const { session, history, splice, shown } = await sharingSite();
      const share = await session.share({ upTo });
      for (const [index, { kind, at, size }] of steps.entries()) {
        const [{ count }, branches] = [await history.read(), await history.branches()];
        const entries = THREAD.slice(0, size).map(({ id }) => said(id, `later ${index}`));
        const from = at % (count + 1);
        if (kind === "append") await history.append([said(`a${index + 3}`)]);
        else if (kind === "cut") await splice({ from, remove: Math.min(1, count - from), entries });
        else if (kind === "keep") await splice({ from, keep: true, entries });
        else if (branches.length) await history.switchBranch(branches[at % branches.length].id);
        const live = (await history.read({ limit: upTo })).entries.map(({ content }) => content);
        const expected = THREAD.slice(0, upTo).filter(({ content }) => live.includes(content));
        expect(await shown(share, 1 + (at % 3))).toEqual({ entries: expected, withheld: upTo - expected.length });
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("upTo takes a uuid, or the id that a chat adapter gives to a message with none", async () => {
  const { session } = await sharingSite([{ n: 0 }, { uuid: "u" }, { id: 7 }, { n: 3 }]);
  const counts = [];
  for (const upTo of ["position-0", "u", "7", 4]) counts.push((await session.share({ upTo })).count);
  expect(counts).toEqual([1, 2, 3, 4]);
});

test("entries come byte for byte, in pages of bounded size", async () => {
  const { session, history, fetch, shown, visit, splice, logs } = await sharingSite([]);
  const odd = '{"n": 12345678901234567890, "b":1.0}';
  await history.raw.append([odd]);
  const long = Array.from({ length: 9 }, (_, index) => said(`a${index}`, "x".repeat(600_000)));
  await history.append(long);
  const share = await session.share();
  const text = await (await fetch(share.url)).text();
  expect(text).toContain(`"entries":[${odd},`);
  expect(text.length).toBeLessThan(3_000_000);
  expect((await shown(share)).entries.slice(1)).toEqual(long);

  const { cursor } = JSON.parse(text);
  await expect(visit(share).read({ cursor: `${cursor}x` })).rejects.toMatchObject({ code: "invalid_cursor" });
  await splice({ from: 0, remove: 1 });
  await expect(visit(share).read({ cursor })).rejects.toMatchObject({ code: "history_changed" });
  expect(logs.at(-1)?.bucket?.requests).toBeLessThan(6);
});

test("a thread past the limit is refused, and can be shared in part", async () => {
  const { session } = await sharingSite(Array.from({ length: 20_001 }, (_, index) => index));
  await expect(session.share()).rejects.toMatchObject({ code: "limit_exceeded" });
  expect((await session.share({ upTo: 10 })).count).toBe(10);
});

test("a share with files gives nothing else of the session, and takes no write", async () => {
  const { session, history, fetch, bucket, visit } = await sharingSite([q1, a1]);
  const share = await session.share({ files: true });
  await session.notes.write("n.md", "PRIVATE");
  await session.state("doc").put("PRIVATE");
  await session.history("other").append(["PRIVATE"]);
  await session.update({ title: "PRIVATE", metadata: { a: "PRIVATE" } });
  await history.commit({ entries: [q2, a2, "PRIVATE"], values: { a: { value: "PRIVATE" } } });
  const copies = ["attachments/0123abcd/PRIVATE.txt", "attachments/own.txt"];
  await session.files.writeMany(copies.map((path) => ({ path, content: path })));
  const before = await snapshot(bucket);

  const reads = ["", "?log=other", "/directories?recursive", "/directories/attachments", "/files/attachments/own.txt"];
  const others = ["/notes/files/n.md", "/files/notes/files/n.md", "/state/doc", "/history", "/archive", "/zip"];
  for (const path of [...reads, ...others, "/directories/attachments/0123abcd", "/files/..%2Fsession.json"]) {
    const response = await fetch(share.url + path);
    expect(response.ok, path).toBe(reads.includes(path));
    expect(await response.text(), path).not.toContain("PRIVATE");
  }
  expect(await visit(share).files.read(copies[0])).toBeNull();
  expect(await visit(share).files.stat(`./${copies[0]}`)).toBeNull();
  for (const method of ["PUT", "DELETE"])
    expect(await verdict(fetch(`${share.url}/files/attachments/own.txt`, { method }))).toBe("405 method_not_allowed");
  expect(await snapshot(bucket)).toEqual(before);
});

test("neither the bucket's copy of a share nor its URL holds any text, and the URL names nobody", async () => {
  const { session, bucket } = await sharingSite();
  const { url } = await session.share();
  const [key] = Object.keys(await snapshot(bucket, "tenants/acme/users/ann/sessions/s/shares/"));
  expect(Buffer.from(await (await bucket.get(key)).bytes()).toString()).not.toContain("text of");
  expect(Buffer.from(url.split("/").at(-1), "base64url").toString("latin1")).not.toMatch(/acme|"ann"/);
});

test("a cold visit takes two round trips", async () => {
  const { session, fetch, logs } = await sharingSite();
  await (await fetch((await session.share()).url)).text();
  expect(logs.at(-1)?.bucket).toMatchObject({ requests: 4, roundTrips: 2 });
});
