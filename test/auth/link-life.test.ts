import { afterEach, describe, expect, test, vi } from "vitest";
import { linkSigner } from "../../src/auth/index.ts";
import { sweep } from "../../src/operations/sweep/sweep.ts";
import { createStore } from "../../src/store.ts";
import { ORIGIN, service, snapshot, verdict } from "../support/service.ts";
import { SECRET } from "../support/worker.ts";

afterEach(() => void vi.useRealTimers());
const later = (ms: number) => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms, shouldAdvanceTime: true });

function site() {
  const { bucket, fetch } = service();
  const signLink = linkSigner({ url: ORIGIN, secret: SECRET });
  const replica = () => createStore({ bucket, signLink }).user({ tenant: "acme", user: "ann" }).session("s");
  async function fill(session, text: string) {
    await session.history().append([text]);
    for (const files of [session.files, session.notes]) await files.write("d/a.txt", text);
  }
  async function open(url: string) {
    const response = await fetch(url);
    if (response.ok) await response.body?.cancel();
    return verdict(response);
  }
  return { bucket, fetch, replica, fill, open };
}

const lifetime = { expiresIn: 86_400 };
const KINDS = {
  file: async (session) => (await session.files.link("d/a.txt", lifetime)).url,
  note: async (session) => (await session.notes.link("d/a.txt", lifetime)).url,
  directory: async (session) => `${(await session.files.link("d", { ...lifetime, kind: "directory" })).url}a.txt`,
  follow: async (session) => `${(await session.history().followLink(lifetime)).url}?after=0`,
};

describe.each(Object.entries(KINDS))("a %s link", (_, sign) => {
  test.each([0, 2 * 3600_000])("does not serve a session that takes its id %d ms after the delete", async (wait) => {
    const { bucket, replica, fill, open } = site();
    const session = replica();
    await fill(session, "first");
    const urls = [await sign(session), await sign(replica())];
    for (const url of urls) expect(await open(url)).toBe("200");
    await session.delete();
    later(wait);
    await sweep({ bucket });
    await fill(session, "second");
    for (const url of urls) expect(await open(url)).toBe("403 invalid_link");
    expect(await open(await sign(session))).toBe("200");
  });

  test("can be signed before its session begins, writes nothing, and ends with that session", async () => {
    const { bucket, replica, fill, open } = site();
    const session = replica();
    for (const text of ["first", "second"]) {
      const before = await snapshot(bucket);
      const url = await sign(session);
      expect(await snapshot(bucket)).toEqual(before);
      await fill(session, text);
      expect(await open(url)).toBe("200");
      await session.delete();
      await fill(session, "next");
      expect(await open(url)).toBe("403 invalid_link");
      await session.delete();
    }
  });

  test("works when its signer has not yet heard that the session began anew", async () => {
    const { replica, fill, open } = site();
    const [stale, other] = [replica(), replica()];
    await fill(stale, "first");
    await other.delete();
    await fill(other, "second");
    later(5);
    expect(await open(await sign(stale))).toBe("200");
  });
});

test("an open stream ends before the first entry of a later session", async () => {
  const { fetch, replica, fill } = site();
  const session = replica();
  await fill(session, "first");
  const stream = (await fetch(await KINDS.follow(session))).body.pipeThrough(new TextDecoderStream());
  let text = "";
  for await (const piece of stream) {
    text += piece;
    if (piece.includes('"first"')) await session.delete().then(() => fill(session, "second"));
  }
  expect(text).toMatch(/"first".*event: problem.*ended when its session was deleted/s);
  expect(text).not.toContain("second");
});
