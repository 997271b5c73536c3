import fc from "fast-check";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { linkSigner } from "../../src/auth/index.ts";
import { sweep } from "../../src/operations/sweep/sweep.ts";
import { createStore } from "../../src/store.ts";
import { ORIGIN, service, tokenFor, verdict } from "../support/service.ts";
import { SECRET } from "../support/worker.ts";

const { ask, bucket, client, fetch, logs } = service();
const { files, notes } = client().session("s");
const text = async (url: string | URL) => (await fetch(String(url))).text();

beforeAll(async () => {
  const paths = ["top.txt", "docs/a.md", "docs/img/é (1).png", "docs-private/b.md"];
  await files.writeMany(paths.map((path) => ({ path, content: path })));
  await notes.write("top.txt", "a note");
});
afterEach(() => void vi.useRealTimers());

describe("a file link", () => {
  test("needs no token and no bucket call to sign, and serves ranges", async () => {
    const { url } = await files.link("docs/img/é (1).png");
    expect(logs.at(-1)?.bucket).toMatchObject({ requests: 0 });
    expect(url).toMatch(/^http:\/\/haversack\.test\/v1\/links\/[\w.-]+\/%C3%A9%20%281%29\.png$/);
    const response = await fetch(url, { headers: { Range: "bytes=0-3" } });
    expect([response.status, await response.text()]).toEqual([206, "docs"]);
    expect(response.headers.get("Referrer-Policy")).toBe("no-referrer");
  });

  test("tells a browser that text is UTF-8", async () => {
    expect((await fetch((await files.link("top.txt")).url)).headers.get("Content-Type")).toBe(
      "text/plain; charset=utf-8",
    );
  });

  test("keeps a session's notes apart from its files", async () => {
    expect(await text((await notes.link("top.txt")).url)).toBe("a note");
  });

  test("does not survive a change to any one character", async () => {
    const { url } = await files.link("top.txt");
    const start = url.indexOf("/links/") + "/links/".length;
    const change = fc.tuple(fc.integer({ min: start, max: url.length - 1 }), fc.constantFrom(..."AB9_.z"));
    await fc.assert(
      fc.asyncProperty(change, async ([index, character]) => {
        fc.pre(url[index] !== character);
        expect(await verdict(fetch(url.slice(0, index) + character + url.slice(index + 1)))).toBe("403 invalid_link");
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test("serves no neighbour and takes no upload", async () => {
    const { url } = await files.link("docs/a.md");
    expect(await verdict(fetch(new URL("img/é (1).png", url).href))).toBe("403 invalid_link");
    expect(await verdict(fetch(url, { method: "PUT", body: "x" }))).toBe("403 invalid_link");
  });

  test("expires, and no later than the token that made it", async () => {
    const short = await client({ expiresIn: 60 }).session("s").files.link("top.txt", { expiresIn: 86_400 });
    const long = await files.link("top.txt", { expiresIn: 600 });
    expect(Date.parse(short.expiresAt)).toBeLessThanOrEqual(Date.now() + 60_000);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000 });
    expect(await verdict(fetch(short.url))).toBe("403 link_expired");
    expect(await verdict(fetch(long.url))).toBe("200");
  });

  test("is refused a lifetime over the limit", async () => {
    const response = await ask("POST", "/v1/sessions/s/links", { json: { path: "top.txt", expiresIn: 8 * 86_400 } });
    expect(await response.json()).toMatchObject({ status: 400, limit: "linkSeconds" });
  });

  test("signed in process is served by a service with the same secret", async () => {
    const store = createStore({ bucket, signLink: linkSigner({ url: `${ORIGIN}/`, secret: SECRET }) });
    const { url } = await store.user({ tenant: "acme", user: "ann" }).session("s").files.link("top.txt");
    expect(await text(url)).toBe("top.txt");
  });

  test("and a token cannot stand in for each other", async () => {
    const ticket = (await files.link("top.txt")).url.split("/").at(-2);
    expect(await verdict(ask("GET", "/v1/sessions/s/files/top.txt", { token: ticket }))).toBe("401 unauthorized");
    expect(await verdict(fetch(`/v1/links/${await tokenFor()}/top.txt`))).toBe("403 invalid_link");
  });
});

describe("a directory link", () => {
  test("resolves relative paths below the directory", async () => {
    const { url } = await files.link("docs", { kind: "directory" });
    expect(await text(new URL("img/é (1).png", new URL("a.md", url)))).toBe("docs/img/é (1).png");
    expect(await text(`${(await files.link("", { kind: "directory" })).url}top.txt`)).toBe("top.txt");
  });

  test.each(["../top.txt", "..%2Ftop.txt", "%2E%2E%2Ftop.txt", "..%5Ctop.txt", "/top.txt", "-private/b.md", ""])(
    "does not leave it by %j",
    async (path) => {
      const response = await fetch((await files.link("docs", { kind: "directory" })).url + path);
      expect([400, 403, 404]).toContain(response.status);
    },
  );
});

describe("an upload link", () => {
  const put = (url: string, body: BodyInit) => fetch(url, { method: "PUT", body, duplex: "half" } as RequestInit);

  test("creates its one file once, and never reads it", async () => {
    const { url } = await files.link("in/new.txt", { kind: "upload" });
    expect(await verdict(put(url, "first"))).toBe("200");
    expect(await verdict(put(url, "second"))).toBe("412 precondition_failed");
    expect(await verdict(fetch(url))).toBe("403 invalid_link");
    expect(await (await files.read("in/new.txt"))?.text()).toBe("first");
  });

  test("replaces only when asked, and takes no more than its size", async () => {
    const { url } = await files.link("in/small.txt", { kind: "upload", maxBytes: 5, overwrite: true });
    for (const body of ["one", "12345"]) expect(await verdict(put(url, body))).toBe("200");
    expect(await verdict(put(url, new Blob(["123456"]).stream()))).toBe("413 limit_exceeded");
    expect(await (await files.read("in/small.txt"))?.text()).toBe("12345");
  });
});

describe("an upload link, once what it was for has gone", () => {
  const HOUR = 3600_000;
  const PLACES = {
    "a session": async (user) => (await user.session("s").update({})) && user.session("s").files,
    "the notes of a session that has not begun": (user) => user.session("s").notes,
    "a user's workspace": (user) => user.workspace("user", "w"),
    "a tenant's workspace": (user) => user.workspace("tenant", "w"),
  };
  const ENDS = {
    "its delete": (store) => store.user({ tenant: "acme", user: "ann" }).session("s").delete(),
    "the user's erasure": (store) => store.tenant("acme").eraseUser("ann"),
    "the tenant's erasure": (store) => store.tenant("acme").erase(),
  };
  const cases = Object.keys(PLACES)
    .flatMap((place) => Object.keys(ENDS).map((end) => [place, end]))
    .filter(([place, end]) => place.includes("session") || end.includes("erasure"));

  test.each(cases)("to %s is refused for good after %s", async (place, end) => {
    vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
    const { bucket, fetch } = service();
    const store = createStore({ bucket, signLink: linkSigner({ url: ORIGIN, secret: SECRET }) });
    const user = store.user({ tenant: "acme", user: "ann" });
    const sign = async () => (await PLACES[place](user)).link("a", { kind: "upload", expiresIn: 86_400 });
    const use = ({ url }) => verdict(fetch(url, { method: "PUT", body: "late" }));

    const old = await sign();
    await ENDS[end](store);
    expect(await use(old)).toBe("403 invalid_link");
    vi.setSystemTime(Date.now() + 2 * HOUR);
    await sweep({ bucket });
    expect(await use(old)).toBe("403 invalid_link");
    expect((await bucket.list({ prefix: "tenants/" })).objects).toEqual([]);

    const fresh = await sign();
    expect((await user.sessions()).sessions).toHaveLength(place === "a session" ? 1 : 0);
    vi.setSystemTime(Date.now() + 2 * HOUR);
    await sweep({ bucket });
    expect([await use(old), await use(fresh)]).toEqual(["403 invalid_link", "200"]);
  });
});
