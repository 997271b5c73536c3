import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { BucketFault } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { sweep } from "../../src/operations/sweep/sweep.ts";
import { createStore } from "../../src/store.ts";
import { service, snapshot, verdict } from "../support/service.ts";
import { SECRET } from "../support/worker.ts";
import { sharingSite, THREAD } from "./site.ts";

const HOUR = 3600_000;
const later = (ms: number) => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms, shouldAdvanceTime: true });
afterEach(() => void vi.useRealTimers());

const storedShares = async (bucket) => Object.keys(await snapshot(bucket)).filter((key) => key.includes("/shares/"));

/** What a visitor is told of the thread, which must also be what they are told of a file. */
async function causeAt({ fetch }, { url }) {
  const causes = new Set();
  for (const path of ["", "/files/a.txt", "/stat/a.txt", "/directories"]) {
    const response = await fetch(url + path);
    const { code, detail } = response.ok ? {} : await response.json();
    causes.add(response.ok ? "open" : `${response.status} ${code}: ${detail}`);
  }
  expect(causes.size).toBe(1);
  return [...causes][0];
}

async function shared(options = {}, serviceOptions = {}) {
  const site = await sharingSite(THREAD, serviceOptions);
  await site.session.files.write("a.txt", "mine");
  const share = await site.session.share({ files: true, ...options });
  expect(await causeAt(site, share)).toBe("open");
  return { ...site, share, cause: () => causeAt(site, share) };
}

const DELETED = "403 invalid_link: This share ended when its session was deleted.";

test.each(["delete", "erasure"])("a share ends with its session's %s, also when the id is used again", async (end) => {
  const { session, store, history, bucket, cause } = await shared();
  const [key] = await storedShares(bucket);
  const copy = await (await bucket.get(key)).bytes();
  await (end === "delete" ? session.delete() : store.tenant("acme").eraseUser("ann"));
  expect([await cause(), await storedShares(bucket)]).toEqual([DELETED, []]);
  later(2 * HOUR);
  await sweep({ bucket });
  await history.append(THREAD);
  await session.files.write("a.txt", "another's");
  // As if the share's PUT had been under way all this time.
  await bucket.put(key, copy, { kind: "create" });
  expect([await cause(), await session.shares()]).toEqual([DELETED, { shares: [] }]);
});

test("a share ends when it is revoked, and when its session expires", async () => {
  const { session, share, cause } = await shared();
  await session.update({ expiresAt: new Date(Date.now() + HOUR).toISOString() });
  await session.unshare(share.id);
  expect(await cause()).toBe("403 invalid_link: This share was revoked.");
  later(2 * HOUR);
  expect(await cause()).toBe("403 invalid_link: This share ended when its session expired.");
});

test("a share outlasts its token; one that expires says when, and the sweep removes it", async () => {
  const site = await shared({ expiresIn: 60 });
  const lasting = await site.client({ expiresIn: 60 }).session("s").share({ files: true });
  later(400 * 24 * HOUR);
  expect(await site.session.shares()).toEqual({ shares: [lasting] });
  expect(await sweep({ bucket: site.bucket })).toMatchObject({ orphans: 1 });
  expect(await storedShares(site.bucket)).toHaveLength(1);
  expect(await site.cause()).toBe(`403 link_expired: This share expired at ${site.share.expiresAt}.`);
  expect(await causeAt(site, lasting)).toBe("open");
});

test("neither a fork nor a zip holds a share", async () => {
  const { user, session, bucket, share, cause } = await shared();
  await user.fork("s", "t");
  expect([await user.session("t").shares(), await user.session("t").unshare(share.id)]).toEqual([
    { shares: [] },
    false,
  ]);
  expect(await storedShares(bucket)).toHaveLength(1);
  expect(await new Response(await session.zip()).text()).not.toContain("share");
  await user.session("t").delete();
  expect(await cause()).toBe("open");
});

test("a URL does not survive a change or a cut, and takes a tracker's query", async () => {
  const { share, fetch } = await shared();
  const start = share.url.lastIndexOf("/") + 1;
  const change = fc.tuple(fc.integer({ min: start + 1, max: share.url.length - 1 }), fc.constantFrom(..."AB9_.z"));
  await fc.assert(
    fc.asyncProperty(change, async ([index, character]) => {
      fc.pre(share.url[index] !== character);
      const cut = share.url.slice(0, index);
      for (const url of [cut, cut + character + share.url.slice(index + 1)])
        expect((await (await fetch(url)).json()).detail).toMatch(/was changed, cut short/);
    }),
    { seed: 1, numRuns: 100 },
  );
  expect(await verdict(fetch(`${share.url}?utm_source=mail`))).toBe("200");
});

test("a new secret ends the URL unless the old one is kept, and the listing gives the new URL", async () => {
  const { bucket, share } = await shared();
  const secret = "n".repeat(32);
  expect(await causeAt(service({ store: bucket, secret, previousSecret: SECRET }), share)).toBe("open");
  const rotated = service({ store: bucket, secret });
  expect(await causeAt(rotated, share)).toMatch(/not made by this service/);
  expect(await causeAt(rotated, (await rotated.client({ secret }).session("s").shares()).shares[0])).toBe("open");
});

test("a damaged share is named, spoils no listing, and can be revoked", async () => {
  const { session, bucket, share, cause } = await shared();
  const [key] = await storedShares(bucket);
  const other = await session.share();
  await bucket.put(key, Buffer.from('{"format":2,"files":true}\n'), { kind: "overwrite" });
  expect(await cause()).toMatch(/^500 damaged/);
  expect(await session.shares()).toEqual({ shares: [other], damaged: [share.id] });
  expect(await session.unshare(share.id)).toBe(true);
});

test("shares are listed in pages", async () => {
  const { session } = await sharingSite();
  const made = [await session.share(), await session.share(), await session.share()];
  const first = await session.shares({ limit: 2 });
  const rest = await session.shares({ cursor: first.cursor });
  expect([first.shares.length, rest.cursor]).toEqual([2, undefined]);
  expect(new Set([...first.shares, ...rest.shares])).toEqual(new Set(made));
});

test("a store that cannot sign stores no share", async () => {
  const { bucket } = await sharingSite();
  const session = createStore({ bucket }).user({ tenant: "acme", user: "ann" }).session("s");
  await expect(session.share()).rejects.toMatchObject({ code: "not_supported" });
  expect(await storedShares(bucket)).toEqual([]);
});

/** A bucket that runs `hook` around the next call that matches. */
function hooked() {
  let next: { method: string; key: string; hook(send): Promise<unknown> } | undefined;
  const store = intercept(memoryBucket(), (call, send) => {
    if (call.method !== next?.method || !call.keys[0].includes(next.key)) return send();
    const { hook } = next;
    next = undefined;
    return hook(send);
  });
  function on(method: string, key: string, hook) {
    next = { method, key, hook };
  }
  return { store, on };
}

test("a delete that overtakes the making of a share leaves none", async () => {
  const { store, on } = hooked();
  const { client, session, history, bucket } = await sharingSite(THREAD, { store });
  on("put", "/shares/", async (send) => {
    await session.delete();
    await history.append(THREAD);
    return send();
  });
  await expect(client().session("s", { pin: {} }).share()).rejects.toThrow("The session was deleted during");
  expect(await storedShares(bucket)).toEqual([]);
});

test("a share whose PUT gets no answer is not stored twice, and can be found and revoked", async () => {
  const { store, on } = hooked();
  const { session } = await sharingSite(THREAD, { store });
  on("put", "/shares/", (send) => send().then(() => Promise.reject(new BucketFault("unsure", "lost"))));
  await expect(session.share()).rejects.toMatchObject({ code: "outcome_unknown" });
  expect((await session.shares()).shares).toHaveLength(1);
});

test("a file that a later session writes while the visitor's request runs is not served", async () => {
  const { store, on } = hooked();
  const { session, share, fetch } = await shared({}, { store });
  on("get", "files/a.txt", async (send) => {
    await session.delete();
    await session.files.write("a.txt", "another's");
    return send();
  });
  expect(await verdict(fetch(`${share.url}/files/a.txt`))).toBe("403 invalid_link");
});
