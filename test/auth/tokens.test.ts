import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { signToken } from "../../src/auth/index.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { listen } from "../support/serve.ts";
import { service, tokenFor, verdict } from "../support/service.ts";
import { SECRET } from "../support/worker.ts";

const exp = Math.floor(Date.now() / 1000) + 3600;
const CLAIMS = { aud: "haversack", exp, tenant: "acme", sub: "ann", scope: "read write" };

const sign = (claims: object, secret = SECRET, alg = "HS256") =>
  new SignJWT({ ...CLAIMS, ...claims }).setProtectedHeader({ alg }).sign(toBytes(secret));

describe("a token signed with the secret", () => {
  const { ask } = service();
  const list = async (token: string | null) => ask("GET", "/v1/sessions", { token });

  test.each([
    ["the documented claims", {}, "200"],
    ["several audiences", { aud: ["other", "haversack"] }, "200"],
    ["scopes of other services too", { scope: "openid read" }, "200"],
    ["an expiry in the past", { exp: 1 }, "401 token_expired"],
    ["no expiry", { exp: undefined }, "401 unauthorized"],
    ["a start in the future", { nbf: exp }, "401 unauthorized"],
    ["a start by a clock that is a minute ahead", { nbf: exp - 3540 }, "200"],
    ["an expiry a second ago", { exp: exp - 3601 }, "401 token_expired"],
    ["another audience", { aud: "other" }, "401 unauthorized"],
    ["no tenant", { tenant: undefined }, "401 unauthorized"],
    ["no user", { sub: undefined }, "401 unauthorized"],
    ["a numeric tenant", { tenant: 7 }, "401 unauthorized"],
    ["an empty session", { session: "" }, "401 unauthorized"],
    ["a null session", { session: null }, "401 unauthorized"],
    ["grants as a list", { workspaces: ["tenant:a"] }, "401 unauthorized"],
    ["an unknown kind of grant", { workspaces: { "tenant:a": "all" } }, "401 unauthorized"],
    ["no scope", { scope: undefined }, "403 forbidden"],
    ["only the admin scope", { scope: "admin" }, "403 forbidden"],
  ])("with %s", async (_, claims, expected) => {
    expect(await verdict(list(await sign(claims)))).toBe(expected);
  });

  test("is refused under another secret, another algorithm or none", async () => {
    const unsigned = new UnsecuredJWT(CLAIMS).encode();
    for (const token of [await sign({}, `${SECRET}!`), await sign({}, SECRET, "HS512"), unsigned, "a.b.c", "junk"]) {
      expect(await verdict(list(token))).toBe("401 unauthorized");
    }
  });

  test("is asked for when it is absent, and a missing claim is named", async () => {
    const response = await list(null);
    expect(response.headers.get("WWW-Authenticate")).toBe("Bearer");
    expect((await response.json()).detail).toContain("Authorization: Bearer");
    expect((await (await list(await sign({ tenant: undefined }))).json()).detail).toContain('"tenant"');
  });

  test("is not made for an empty session id, which would leave it unbound", async () => {
    await expect(tokenFor({ session: "" })).rejects.toMatchObject({ code: "invalid_id" });
  });
});

describe("the secret", () => {
  test.each([
    [undefined, "HAVERSACK_SECRET is not set"],
    ["x".repeat(31), "HAVERSACK_SECRET has only 31 bytes"],
  ])("%s serves nothing and says why", async (secret, reason) => {
    const { ask } = service({ secret });
    for (const path of ["/health", "/openapi.json", "/v1/sessions"]) {
      const response = await ask("GET", path, { token: await sign({}, secret) });
      expect(await response.json()).toMatchObject({
        status: 500,
        code: "misconfigured",
        detail: expect.stringContaining(reason),
      });
    }
    await expect(signToken({ secret: secret as string, tenant: "a", user: "b" })).rejects.toThrow(reason);
  });

  test("rotates without an outage: old tokens and links work until the old secret is dropped", async () => {
    const before = service();
    const files = before.client().session("s").files;
    await files.write("a.txt", "kept");
    const [oldToken, oldLink] = [await tokenFor(), await files.link("a.txt")];

    const secret = "the next secret, also of 32 bytes or more";
    const during = service({ store: before.bucket, secret, previousSecret: SECRET });
    const newLink = await during.client({ secret }).session("s").files.link("a.txt");
    expect(await verdict(during.ask("GET", "/v1/sessions", { token: oldToken }))).toBe("200");
    expect(await (await during.fetch(oldLink.url)).text()).toBe("kept");

    const after = service({ store: before.bucket, secret });
    expect(await verdict(after.ask("GET", "/v1/sessions", { token: oldToken }))).toBe("401 unauthorized");
    expect(await verdict(after.fetch(oldLink.url))).toBe("403 invalid_link");
    expect(await (await after.fetch(newLink.url)).text()).toBe("kept");
  });
});

describe("a token from an outside provider", async () => {
  const [keys, stranger] = [await generateKeyPair("ES256"), await generateKeyPair("ES256")];
  const jwks = { keys: [{ ...(await exportJWK(keys.publicKey)), kid: "k1" }] };
  const issued = { iss: "https://id.example.com", aud: "my-api", exp, org: { id: "acme" }, uid: "ann", scp: ["read"] };
  const issue = (claims = {}, key = keys.privateKey, kid = "k1") =>
    new SignJWT({ ...issued, ...claims }).setProtectedHeader({ alg: "ES256", kid }).sign(key);

  let server: Awaited<ReturnType<typeof listen>>;
  let fetches = 0;
  let published: object | undefined = jwks;
  beforeAll(async () => {
    server = await listen((request) => {
      fetches++;
      return request.url.endsWith("/keys") && published
        ? Response.json(published)
        : new Response(null, { status: 502 });
    });
  });
  afterAll(() => server.stop());

  const trusting = (path = "/keys", changes = {}) =>
    service({
      provider: {
        jwksUrl: server.url + path,
        issuer: issued.iss,
        audience: "my-api",
        claims: { tenant: "org.id", user: "uid", scope: "scp", session: undefined },
        ...changes,
      },
    });

  test("names the same user through the configured claims, and the keys are fetched once", async () => {
    const { ask, client } = trusting();
    await client().session("s").files.write("a.txt", "mine");
    const token = await issue();
    fetches = 0;
    expect(await (await ask("GET", "/v1/sessions/s/files/a.txt", { token })).text()).toBe("mine");
    expect(await verdict(ask("PUT", "/v1/sessions/s/files/a.txt", { token, body: "x" }))).toBe("403 forbidden");
    expect(fetches).toBe(1);
  });

  test("is refused for another issuer, audience or key, and when it has expired", async () => {
    const { ask } = trusting();
    const list = async (token: Promise<string>) => verdict(ask("GET", "/v1/sessions", { token: await token }));
    expect(await list(issue({ iss: "https://other.example.com" }))).toBe("401 unauthorized");
    expect(await list(issue({ aud: "haversack" }))).toBe("401 unauthorized");
    expect(await list(issue({}, stranger.privateKey))).toBe("401 unauthorized");
    expect(await list(issue({}, stranger.privateKey, "k2"))).toBe("401 unauthorized");
    expect(await list(issue({ exp: 1 }))).toBe("401 token_expired");
    expect(await list(issue({ exp: exp - 3601 }))).toBe("401 token_expired");
    expect(await list(issue({ nbf: exp - 3540 }))).toBe("200");
  });

  test("of any issuer is accepted only on request", async () => {
    const token = await issue({ iss: "https://other.example.com" });
    const list = (issuer?: string) => trusting("/keys", { issuer }).ask("GET", "/v1/sessions", { token });
    expect(await (await list()).json()).toMatchObject({
      code: "misconfigured",
      detail: expect.stringContaining("HAVERSACK_JWT_ISSUER"),
    });
    expect(await verdict(list("*"))).toBe("200");
  });

  test("outlasts an outage by six hours, and no withdrawal of its key", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => {
      published = jwks;
      vi.useRealTimers();
    });
    const { ask } = trusting();
    const start = Date.now();
    async function listAt(minutes: number, kid = "k1") {
      vi.setSystemTime(start + minutes * 60_000);
      return verdict(ask("GET", "/v1/sessions", { token: await issue({ exp: exp + 86_400 }, keys.privateKey, kid) }));
    }
    expect(await listAt(0)).toBe("200");
    [published, fetches] = [undefined, 0];
    expect([await listAt(11), await listAt(11.1), fetches]).toEqual(["200", "200", 1]);
    expect(await listAt(12, "k2")).toBe("503 unavailable");
    expect([await listAt(359), await listAt(361)]).toEqual(["200", "503 unavailable"]);
    published = jwks;
    expect(await listAt(362)).toBe("200");
    published = { keys: [] };
    expect(await listAt(373)).toBe("401 unauthorized");
  });

  test("gets 503, not 401, while the provider is down", async () => {
    expect(await verdict(trusting("/down").ask("GET", "/v1/sessions", { token: await issue() }))).toBe(
      "503 unavailable",
    );
  });
});
