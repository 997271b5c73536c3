import { expect, test } from "vitest";
import { verdict } from "../support/service.ts";
import { said, sharingSite } from "./site.ts";

const sending = (id: string, url: string) => ({ id, role: "user", parts: [{ type: "file", url }] });

async function withAttachments(options = {}) {
  const site = await sharingSite([]);
  const { attachments } = site.session;
  const names = ["é (1) #%+.txt", "noted.txt", "later.txt", "branch.txt", "unsent.txt"];
  const references = [];
  for (const name of names) references.push((await attachments.add(name, { name })).reference);
  const [first, noted, later, branch] = references;
  const call = { type: "function_call", call_id: "c", name: "file_memory_write", arguments: noted };
  await site.history.append([sending("q1", first), call, sending("q0", branch)]);
  await site.splice({ from: 2, keep: true, entries: [said("a1"), sending("q2", later)] });
  const share = await site.session.share({ upTo: "a1", ...options });
  const urls = references.map((reference) => site.visit(share).attachmentUrl(reference));
  const statuses = () => Promise.all(urls.map(async (url) => (await site.fetch(url)).status));
  return { ...site, names, references, share, urls, statuses };
}

test("a share serves the attachments of the messages that it shows, and no other", async () => {
  const { fetch, names, urls, statuses, splice, share, session } = await withAttachments();
  expect(await statuses()).toEqual([200, 404, 404, 404, 404]);
  expect(await (await fetch(urls[0])).text()).toBe(names[0]);
  expect(await verdict(fetch(urls[0], { headers: { Range: "bytes=0-1" } }))).toBe("206");
  for (const path of ["", "x", "..%2Fsession.json"])
    expect(await verdict(fetch(`${share.url}/attachments/${path}`))).toBe("404 not_found");

  // The later message moves up among the shared positions.
  await splice({ from: 1, remove: 1, erase: false });
  expect(await statuses()).toEqual([200, 404, 404, 404, 404]);
  await session.unshare(share.id);
  expect(await statuses()).toEqual(Array(5).fill(403));
});

test("an attachment whose message has gone to a branch is not served, though it is still stored", async () => {
  const { session, references, statuses, splice } = await withAttachments();
  await splice({ from: 0, keep: true, entries: [sending("q1b", references[0])] });
  expect(await session.attachments.stat(references[0])).not.toBeNull();
  expect(await statuses()).toEqual(Array(5).fill(404));
});

test("the shared files leave out the agent's copies of attachments", async () => {
  const { session, references, share, visit } = await withAttachments({ files: true });
  const { path } = await session.attachments.copyToFiles(references[2]);
  await session.files.write("plan.md", "plan");
  const { files } = visit(share);
  expect(await files.read(path)).toBeNull();
  const listed = JSON.stringify(await files.list("", { recursive: true }));
  expect([listed.includes("plan.md"), listed.includes("later")]).toEqual([true, false]);
});

test("no cursor of a listing holds the name of such a copy", async () => {
  const { session, bucket, share, visit } = await withAttachments({ files: true });
  for (let index = 0; index < 1100; index++) {
    const key = `tenants/acme/users/ann/sessions/s/files/attachments/0123abcd/later-${index}`;
    await bucket.put(key, new Uint8Array(1), { kind: "create" });
  }
  await session.files.write("plan.md", "plan");
  expect((await session.files.list("", { recursive: true })).cursor).toBeDefined();
  const { entries, cursor } = await visit(share).files.list("", { recursive: true });
  expect([entries.at(-1).name, cursor]).toEqual(["plan.md", undefined]);
});
