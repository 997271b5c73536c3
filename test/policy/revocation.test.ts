import { base64url, decodeJwt, SignJWT } from "jose";
import { describe, expect, test } from "vitest";
import { linkKey } from "../../src/auth/links.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { createClient } from "../../src/client/index.ts";
import { toBytes, toText } from "../../src/contract/bytes.ts";
import { createStore, linkSigner } from "../../src/index.ts";
import { ORIGIN, service, snapshot, tokenFor, verdict } from "../support/service.ts";
import { SECRET } from "../support/worker.ts";
import { useSkippingTime } from "./time.ts";

const pass = useSkippingTime();

const FILE = "/v1/sessions/s/files/a.md";

/** Two replicas of the service, and an operator who works on the bucket itself. */
function deployed(options = {}) {
  const store = memoryBucket();
  const replica = () => service({ store, ...options });
  const signLink = linkSigner({ url: ORIGIN, secret: SECRET });
  const library = createStore({ bucket: store, signLink });
  return { store, replica, site: replica(), library, tenant: library.tenant("acme") };
}

/** One of each thing that lets someone in, and a function that tries them all. */
async function credentialsOf(site, user: string, tenant = "acme") {
  const token = await tokenFor({ tenant, user });
  const session = createClient({ url: ORIGIN, token, fetch: site.fetch }).session("s");
  await session.files.write("a.md", "text");
  const { reference } = await session.attachments.add("picture", { name: "p.txt" });
  await session.history().append([{ role: "user", content: reference }]);
  const share = (await session.share({ files: true })).url;
  const [file, directory, upload, follow, [attachment]] = await Promise.all([
    session.files.link("a.md"),
    session.files.link("", { kind: "directory" }),
    session.files.link("in.txt", { kind: "upload", overwrite: true }),
    session.history().followLink(),
    session.attachments.links([reference]),
  ]);
  const mcp = { jsonrpc: "2.0", id: 1, method: "tools/list" };
  const urls = [file.url, `${directory.url}a.md`, follow.url, attachment.url, share, `${share}/files/a.md`];
  return async (at = site) => {
    const answers = [
      await at.ask("GET", FILE, { token }),
      await at
        .ask("GET", "/v1/sessions/s/files/missing", { token })
        .then((r) => (r.status === 404 ? new Response() : r)),
      await at.ask("PUT", FILE, { token, body: crypto.randomUUID() }),
      await at.ask("POST", "/v1/sessions/s/mcp", {
        token,
        json: mcp,
        headers: { Accept: "application/json, text/event-stream" },
      }),
      await at.fetch(upload.url, { method: "PUT", body: crypto.randomUUID() }),
    ];
    for (const url of urls) answers.push(await at.fetch(url));
    const verdicts = await Promise.all(answers.map(verdict));
    for (const { ok, body } of answers) if (ok) await body?.cancel();
    return verdicts;
  };
}

const ALL_WORK = Array(11).fill("200");
const ALL_REFUSED = [...Array(4).fill("401 unauthorized"), ...Array(7).fill("403 invalid_link")];

test("a user's tokens, links and shares are void at once on a new replica, and within a minute on any other", async () => {
  const { site, replica, tenant, store } = deployed();
  const [ann, bob, rival] = [
    await credentialsOf(site, "ann"),
    await credentialsOf(site, "bob"),
    await credentialsOf(site, "ann", "rival"),
  ];
  expect(await ann()).toEqual(ALL_WORK);
  await tenant.revoke({ user: "ann" });
  const before = await snapshot(store, "tenants/acme/users/ann/");
  // Each request is the first of its replica, so it begins before the policy is known.
  expect(await ann({ ask: (...args) => replica().ask(...args), fetch: (...args) => replica().fetch(...args) })).toEqual(
    ALL_REFUSED,
  );
  pass(55_000);
  expect(await ann()).toEqual(ALL_REFUSED);
  expect(await snapshot(store, "tenants/acme/users/ann/")).toEqual(before);
  expect([await bob(), await rival()]).toEqual([ALL_WORK, ALL_WORK]);

  await tenant.unrevoke({ user: "ann" });
  expect(await ann()).toEqual(ALL_WORK);
});

test("the tenant's revocation covers every user, outlives its erasure, and spares what is issued the moment after", async () => {
  const { site, replica, tenant } = deployed();
  const [ann, bob] = [await credentialsOf(site, "ann"), await credentialsOf(site, "bob")];
  const justBefore = await tokenFor();
  await tenant.revoke();
  const fresh = replica();
  expect(await (await credentialsOf(fresh, "ann"))()).toEqual(ALL_WORK);
  expect(await verdict(fresh.ask("GET", FILE, { token: justBefore }))).toBe("401 unauthorized");
  await tenant.erase();
  expect([await ann(replica()), await bob(replica())]).toEqual([ALL_REFUSED, ALL_REFUSED]);
});

test("lifting one revocation leaves the other", async () => {
  const { site, replica, tenant } = deployed();
  const [ann, bob] = [await credentialsOf(site, "ann"), await credentialsOf(site, "bob")];
  await Promise.all([tenant.revoke({ user: "ann" }), tenant.revoke()]);
  await tenant.unrevoke();
  expect([await ann(replica()), await bob(replica())]).toEqual([ALL_REFUSED, ALL_WORK]);
});

test("what a revoked token signs on a replica that has yet to hear of it is revoked too", async () => {
  const { site, replica, tenant } = deployed();
  const session = createClient({ url: ORIGIN, token: await tokenFor(), fetch: site.fetch }).session("s");
  await session.history().append([1]);
  await session.files.write("a.md", "text");
  await tenant.revoke({ user: "ann" });
  pass(5_000);
  for (const { url } of [await session.files.link("a.md"), await session.share()])
    expect(await verdict(replica().fetch(url))).toBe("403 invalid_link");
});

test("the library's own links and shares are revoked, and its calls are not", async () => {
  const { replica, library, tenant } = deployed();
  const session = library.user({ tenant: "acme", user: "ann" }).session("s");
  await session.history().append([1]);
  await session.files.write("a.md", "text");
  const sign = async () => [await session.files.link("a.md"), await session.share()];
  const open = (links) => Promise.all(links.map(({ url }) => verdict(replica().fetch(url))));
  const earlier = await sign();
  await tenant.revoke();
  expect([await open(earlier), await open(await sign())]).toEqual([Array(2).fill("403 invalid_link"), ["200", "200"]]);
});

describe("iat", () => {
  const signed = (claims: object) =>
    new SignJWT({
      aud: "haversack",
      exp: Date.now() / 1000 + 3600,
      tenant: "acme",
      sub: "ann",
      scope: "read",
      ...claims,
    })
      .setProtectedHeader({ alg: "HS256" })
      .sign(toBytes(SECRET));
  const refusal = async (answer: Promise<Response>) => (await (await answer).json()).detail;

  test("is in our tokens, in whole seconds", async () => {
    const before = Math.floor(Date.now() / 1000);
    expect([0, 1]).toContain(decodeJwt(await tokenFor()).iat - before);
  });

  test("is needed only under a revocation, and the refusal says so", async () => {
    const { site, replica, tenant } = deployed();
    const ask = async (claims: object) => replica().ask("GET", "/v1/sessions", { token: await signed(claims) });
    await site.client().session("s").files.write("a.md", "text");
    // As the first release signed it.
    const [, content] = /links\/([^.]+)/.exec((await site.client().session("s").files.link("a.md")).url);
    const old = base64url.encode(JSON.stringify(JSON.parse(toText(base64url.decode(content))).slice(0, 6)));
    const signature = await crypto.subtle.sign("HMAC", await linkKey(SECRET), toBytes(old));
    const link = `/v1/links/${old}.${base64url.encode(new Uint8Array(signature))}/a.md`;
    await tenant.revoke({ user: "bob" });
    expect([await verdict(ask({})), await verdict(replica().fetch(link))]).toEqual(["200", "200"]);

    await tenant.revoke({ user: "ann" });
    expect(await refusal(ask({}))).toMatch(/token has no "iat".*revoked/);
    expect(await refusal(replica().fetch(link))).toMatch(/link has no "iat".*revoked/);
    expect(await refusal(ask({ iat: Date.now() }))).toMatch(/"iat" in the future/);
    expect(await verdict(ask({ iat: "now" }))).toBe("401 unauthorized");
    expect(await verdict(ask({ iat: Date.now() / 1000 }))).toBe("200");
  });

  test("of a host's own sign-in counts if the host gives it", async () => {
    const signedIn = Date.now();
    const as = (issuedAt?: number) => () => ({ tenant: "acme", user: "ann", scopes: ["read"], issuedAt });
    const { store, tenant } = deployed();
    await tenant.revoke();
    const answers = [undefined, signedIn, Date.now()].map((at) =>
      verdict(service({ store, authenticate: as(at) }).ask("GET", "/v1/sessions", { token: null })),
    );
    expect(await Promise.all(answers)).toEqual(["200", "401 unauthorized", "200"]);
  });
});

test("a live tail ends when its token is revoked, though its log is silent", { timeout: 30_000 }, async () => {
  const { site, tenant } = deployed();
  const history = createClient({ url: ORIGIN, token: await tokenFor(), fetch: site.fetch })
    .session("s")
    .history();
  await history.append([1]);
  const events = history.follow({ after: "0" })[Symbol.asyncIterator]();
  await events.next();
  await tenant.revoke({ user: "ann" });
  pass(54_000);
  await expect(events.next()).rejects.toMatchObject({ code: "unauthorized" });
});

describe("an operator's token", () => {
  const admin = () => tokenFor({ user: "olga", scopes: ["admin"] });

  test("cannot lift its own revocation", async () => {
    const { replica, tenant } = deployed();
    const token = await admin();
    expect(await verdict(replica().ask("POST", "/v1/admin/revoke", { token, json: {} }))).toBe("200");
    expect(await verdict(replica().ask("POST", "/v1/admin/unrevoke", { token, json: {} }))).toBe("401 unauthorized");
    expect((await tenant.policy()).revokedAt).toBeDefined();
    expect(await verdict(replica().ask("POST", "/v1/admin/unrevoke", { token: await admin(), json: {} }))).toBe("200");
  });

  test("lists tenants only with the scope operator", async () => {
    const { site } = deployed();
    expect(await verdict(site.ask("GET", "/v1/admin/tenants", { token: await admin() }))).toBe("403 forbidden");
    const token = await tokenFor({ scopes: ["operator"] });
    expect(await verdict(site.ask("GET", "/v1/admin/tenants", { token }))).toBe("200");
    expect(await verdict(site.ask("GET", "/v1/admin/policy", { token }))).toBe("403 forbidden");
  });

  test("is named in the log with what it did, and to whom", async () => {
    const { site } = deployed();
    const calls = [
      ["PATCH", "policy", { quotaBytes: 5 }],
      ["POST", "revoke", { user: "ann" }],
      ["POST", "unrevoke", { user: "ann" }],
      ["DELETE", "users/ann"],
      ["DELETE", "tenant"],
      ["DELETE", "policy"],
      ["GET", "policy"],
    ];
    for (const [method, path, json] of calls)
      await site.ask(method, `/v1/admin/${path}`, { token: await admin(), json });
    expect(site.logs.map(({ tenant, status, action }) => [tenant, status < 300, action])).toEqual(
      [
        { name: "setPolicy", changes: { quotaBytes: 5 } },
        { name: "revoke", user: "ann" },
        { name: "unrevoke", user: "ann" },
        { name: "eraseUser", user: "ann" },
        { name: "erase" },
        { name: "deletePolicy" },
        undefined,
      ].map((action) => ["acme", true, action && { ...action, by: "olga" }]),
    );
  });
});
