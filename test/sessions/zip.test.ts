import { describe, expect, it, vi } from "vitest";
import { type Bucket, OVERWRITE } from "../../src/bucket/bucket.ts";
import { counted } from "../../src/bucket/wrappers/counted.ts";
import { type Call, hasBody, intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import type { Session } from "../../src/contract/store.ts";
import { createStore } from "../../src/store.ts";
import { once } from "../files/interference.ts";
import { unzip } from "../simulation/forks/unzip.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { service, verdict } from "../support/service.ts";
import { expectError, keysIn, numbered } from "../support/sessions.ts";

const ZIPS = {
  session: (session: Session) => session.zip(),
  directory: (session: Session) => session.files.zip("d"),
};

async function putFiles(bucket: Bucket, count: number, prefix = PREFIX) {
  for (let index = 0; index < count; index++)
    await bucket.put(`${prefix}files/d/m${1000 + index}`, toBytes(`text ${index}`), OVERWRITE);
}

async function withFiles(count: number, ring = 1) {
  const site = await deployment({ ring });
  const session = site.session("s", site.memory);
  await session.history().append(numbered(100));
  await putFiles(site.memory, count);
  return { ...site, source: session };
}

const textsIn = (files: Map<string, string>) => [...files.values()].filter((text) => text.startsWith("text "));

describe.each(["archive", "zip/d"])("GET %s on a budget of 1,000 calls", (route) => {
  async function ask(files: number) {
    const { bucket, client, ask, logs } = service({ subrequests: 1000 });
    await client().session("s").history().append(["entry"]);
    await putFiles(bucket, files, "tenants/acme/users/ann/sessions/s/");
    return { response: await ask("GET", `/v1/sessions/s/${route}`), logs };
  }

  it("is refused for 1,200 files before its first byte", async () => {
    const { response } = await ask(1200);
    expect(await response.clone().json()).toMatchObject({ limit: "subrequests" });
    expect(await verdict(response)).toBe("413 limit_exceeded");
  });

  it("is whole for 950", async () => {
    expect(textsIn(await unzip((await ask(950)).response.body))).toHaveLength(950);
  });
});

it.each([1, 6])("a session's zip is refused or keeps to its budget, with logs of %i slots", async (ring) => {
  const { memory, source } = await withFiles(20, ring);
  for (let index = 0; index < 10; index++) await source.state(`state ${index}`).put(index);
  for (const entry of numbered(20, { bytes: 20_000 })) await source.history("long").append([entry]);
  const outcomes = new Set();
  for (let budget = 0; budget < 200; budget += 3) {
    const { bucket, tally } = counted(memory);
    const store = createStore({ bucket, ring, callsLeft: () => budget - tally.requests });
    const zip = await store
      .user({ tenant: "t", user: "u" })
      .session("s")
      .zip()
      .catch((error) => void outcomes.add(error.code));
    if (!zip) continue;
    outcomes.add((await unzip(zip)).size);
    expect(tally.requests).toBeLessThanOrEqual(budget);
  }
  expect([...outcomes]).toEqual(["limit_exceeded", 20 + 10 + 2 + 1]);
});

describe.each(Object.entries(ZIPS))("a %s's zip", (_, zipOf) => {
  it.each([
    ["session", (session: Session) => session.delete()],
    ["directory", (session: Session) => session.files.removeDirectory("d", { recursive: true })],
    ["last file", (session: Session) => session.files.delete("d/m2099")],
  ])("fails when its %s is deleted meanwhile", async (_, remove) => {
    const { source } = await withFiles(1100);
    const zip = await zipOf(source);
    await remove(source);
    await expectError(unzip(zip), "precondition_failed", "was deleted or moved");
  });

  it("has a file that moves while its pages are listed", async () => {
    const { session, memory, source } = await withFiles(1100);
    let moving: Promise<unknown>;
    const through = intercept(memory, async (call, send) => {
      const result = await send();
      if (call.keys[0].startsWith(`${PREFIX}files/`)) moving ??= source.files.move("d/m2099", "d/a");
      await moving;
      return result;
    });
    expect(textsIn(await unzip(await zipOf(session("s", through))))).toHaveLength(1100);
  });

  it("has a file that moves back behind each of two listings", async () => {
    const { session, memory, source } = await withFiles(2100);
    await source.files.write("d/z", "text z");
    // After the second page of the first listing, and after the first page of the second.
    const moves = { 2: ["d/z", "d/m2500a"], 4: ["d/m2500a", "d/a"] };
    let pages = 0;
    const through = intercept(memory, async (call, send) => {
      const result = await send();
      const isPage = call.method === "list" && /\/s\/files\/(d\/)?$/.test(call.keys[0]);
      if (isPage && moves[++pages]) await source.files.move(...moves[pages]);
      return result;
    });
    expect(textsIn(await unzip(await zipOf(session("s", through))))).toContain("text z");
  });

  /** A zip of three files, before whose read of the last the event happens. */
  async function zipMeeting(event: (files: Session["files"]) => Promise<unknown>) {
    const { session, memory, source, settle } = await withFiles(3);
    await source.files.move("d/m1000", "d/first");
    await settle();
    const isRead = ({ method, keys }: Call) => method === "get" && keys[0].endsWith("m1002");
    const through = once(memory, isRead, (send) => event(source.files).then(send));
    return unzip(await zipOf(session("s", through)));
  }

  it("fails when a file moves away and a new one takes its path", async () => {
    const zip = zipMeeting((files) => files.move("d/m1002", "d/a").then(() => files.write("d/m1002", "new")));
    await expectError(zip, "precondition_failed", "was deleted or moved");
  });

  it("fails when that is done by two writes, as in the shell", async () => {
    const zip = zipMeeting((files) => files.write("d/a", "text 2").then(() => files.write("d/m1002", "new")));
    await expectError(zip, "precondition_failed", "was deleted or moved");
  });

  it("has the new content of a file that is only overwritten", async () => {
    const zip = await zipMeeting((files) => files.write("d/m1002", "text new"));
    expect(textsIn(zip)).toEqual(["text 0", "text 1", "text new"]);
  });

  describe("of a large file", () => {
    async function zipWith(stream: () => ReadableStream) {
      const { session, memory } = await withFiles(0);
      await memory.put(`${PREFIX}files/d/large`, new Uint8Array(5_000_000), OVERWRITE);
      const through = intercept(memory, async (call, send) => {
        const result = await send();
        return hasBody(result) && call.keys[0].endsWith("large") ? { ...result, stream } : result;
      });
      return zipOf(session("s", through));
    }

    it("fails when the body ends early", async () => {
      await expect(unzip(await zipWith(() => new Blob(["short"]).stream()))).rejects.toThrow("ended after 5");
    });

    it("closes the body when its reader leaves", async () => {
      let sent = 0;
      const cancel = vi.fn();
      const pull = (body) => body.enqueue(new Uint8Array(1000).fill(++sent));
      const zip = await zipWith(() => new ReadableStream({ pull, cancel }));
      for await (const _ of zip) if (sent > 10) break;
      await expect.poll(() => cancel).toHaveBeenCalled();
    });
  });
});

it("a session of logs alone gives no zip once it has been deleted", async () => {
  const { source } = await withFiles(0);
  await source.history("second").append(["entry"]);
  const zip = await source.zip();
  await source.delete();
  await expect(unzip(zip)).rejects.toMatchObject({ code: expect.stringMatching(/not_found|history_changed/) });
});

it.each([
  ["a torn chunk", (key: string) => !key.includes("head"), "torn"],
  ["a missing chunk", (key: string) => !key.includes("head"), undefined],
  ["a torn head", (key: string) => key.endsWith("head.jsonl"), "torn"],
  ["a missing head", (key: string) => key.endsWith("head.jsonl"), undefined],
])("%s fails a session's zip and its fork", async (_, isVictim, text) => {
  const { session, user, memory } = await withFiles(3);
  const key = (await keysIn(memory, `${PREFIX}history/`)).find(isVictim);
  await (text ? memory.put(key, toBytes(text), OVERWRITE) : memory.delete([key]));
  await expectError(session().zip().then(unzip), "damaged");
  await expectError(user().fork("s", "copy"), "damaged");
});

it("a session's zip and its fork have a log's lasting values and its branches, and no lease", async () => {
  const { session, user } = await deployment();
  const history = session().history("Chat");
  const { version } = await history.append(["question", "first answer"]);
  await history.splice({ from: 1, entries: ["second answer"], keep: true, ifVersion: version });
  const large = "x".repeat(40_000);
  await history.commit({ values: { a: { value: { n: 1 } }, b: { value: large }, lease: { value: 1, leaseMs: 9000 } } });
  await user().fork("s", "copy");
  for (const id of ["s", "copy"]) {
    const files = await unzip(await session(id).zip());
    expect(files.get("history/!chat.jsonl")).toBe('"question"\n"second answer"\n');
    expect(JSON.parse(files.get("values/!chat.json"))).toEqual({ "host:a": { n: 1 }, "host:b": large });
    const branches = JSON.parse(files.get("branches/!chat/index.json"));
    expect(branches).toMatchObject([{ position: 1, count: 1 }]);
    expect(files.get(`branches/!chat/${branches[0].id}.jsonl`)).toBe('"first answer"\n');
  }
  expect(Object.keys((await session("copy").history("Chat").snapshot()).values)).toEqual(["a", "b"]);
});
