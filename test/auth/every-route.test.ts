import { SignJWT } from "jose";
import { describe, expect, test } from "vitest";
import type { TokenOptions } from "../../src/auth/index.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { service, snapshot, tokenFor } from "../support/service.ts";
import { SECRET } from "../support/worker.ts";

const MARK = "CONFIDENTIAL";
const ATTACHED = `${"a".repeat(32)}/a.txt`;
const GRANTS = { "tenant:a": "write", "user:a": "write" } as const;
const OWNER: Partial<TokenOptions> = { scopes: ["read", "write", "admin", "operator"], workspaces: GRANTS };

/** Ann's data, in which every name is "a" and every content holds the mark. */
async function seeded() {
  const site = service();
  const user = site.client(OWNER);
  const session = user.session("a");
  const first = await session.history().commit({ entries: [MARK], values: { a: { value: MARK } } });
  const again = { ifVersion: first.version, from: 0, entries: [MARK], keep: true };
  const { version, branch = "" } = await session.history().splice(again);
  await session.state("a").put(MARK);
  await session.attachments.raw.write(ATTACHED, MARK);
  await session.update({ title: MARK });
  for (const files of [session.files, session.notes, user.workspace("user", "a"), user.workspace("tenant", "a")]) {
    await files.track("a").writeMany([`d/${MARK}.txt`, "d/a.txt"].map((path) => ({ path, content: `a ${MARK}` })));
  }
  const ticket = (await session.files.link("d", { kind: "directory" })).url.split("/").at(-2) ?? "";
  const { id: share } = await session.share();
  return { ...site, version, branch, ticket, share };
}

const call = { name: "file_access_write", arguments: { file_name: "new.txt", content: "x" } };
const BODIES: [RegExp, unknown][] = [
  [/^PATCH .*\{id\}$/, { title: "changed" }],
  [/^PATCH .*history$/, { from: 0 }],
  [/^PATCH .*files/, { edits: [{ append: "x" }] }],
  [/^PATCH .*uploads/, { parts: [] }],
  [/attachments\/links$/, { references: [`attachment:${ATTACHED}`] }],
  [/attachments\/copy$/, { reference: `attachment:${ATTACHED}` }],
  [/^PATCH .*policy$/, { suspended: true }],
  [/revoke$/, { user: "bob" }],
  [/fork$/, { to: "b" }],
  [/(merge|history\/commit)$/, { entries: [1] }],
  [/parts\/\w+$/, { tickets: [] }],
  [/^POST .*(history\/links|shares)$/, {}],
  [/^PATCH .*\/stat\//, { executable: true }],
  [/\/links$/, { path: "d/a.txt" }],
  [/(copy|move)$/, { from: "d", to: "e" }],
  [/batch\/write$/, { files: [{ path: "new.txt", content: "x" }] }],
  [/batch\/read$/, { paths: ["d/a.txt"] }],
  [/mcp$/, { jsonrpc: "2.0", id: 1, method: "tools/call", params: call }],
  [/^(PUT|POST) /, { any: "thing" }],
];

const { paths } = await (await service().ask("GET", "/openapi.json")).json();
const OPERATIONS = Object.entries<Record<string, { security: { token: string[] }[] }>>(paths).flatMap(
  ([path, methods]) =>
    Object.entries(methods).flatMap(([method, { security }]) =>
      (path.includes("{owner}") ? ["user", "tenant"] : [""]).map((owner) => ({
        name: `${method.toUpperCase()} ${path.replace("{owner}", owner)}`,
        isOpen: security.length === 0,
      })),
    ),
);

/** Sends a request that would succeed for the owner, and says what came of it for Ann's data. */
async function attempt(name: string, credential: (ticket: string) => Promise<string | null> | string | null) {
  const { ask, bucket, version, branch, ticket, share } = await seeded();
  const [method = "", template = ""] = name.split(" ");
  const file = /directories|zip/.test(template) ? "d" : "d/a.txt";
  const path = template
    .replace(/(?<=attachments.*)\{path\}/, method === "GET" ? ATTACHED : `${"b".repeat(32)}/b.txt`)
    .replace("{path}", file)
    .replace("{branch}", branch)
    .replace("{share}", share)
    .replace("{user}", "ann")
    .replace(/\{\w+\}/g, "a");
  const headers = {
    Accept: "application/json, text/event-stream",
    ...(/^PATCH .*history$/.test(name) && { "If-Match": version }),
  };
  const json = BODIES.find(([pattern]) => pattern.test(name))?.[1];
  const annsData = async () =>
    Object.entries({
      ...(await snapshot(bucket, "tenants/acme/")),
      ...(await snapshot(bucket, "policies/acme")),
    }).filter(([key]) => !key.includes("/users/bob/"));
  const before = await annsData();
  const query = "?text=conf&pattern=a&upload=a&part=1&recursive&after=0";
  const response = await ask(method, path + query, { token: await credential(ticket), json, headers });
  const isStream = template.endsWith("events") && response.ok;
  const text = isStream ? await firstOf(response) : await response.text();
  return { status: response.status, leaked: text.includes(MARK), changed: String(await annsData()) !== String(before) };
}

/** What a stream that does not end sends at once. */
async function firstOf(response: Response): Promise<string> {
  const pieces: Uint8Array[] = [];
  const sink = new WritableStream({ write: (piece) => void pieces.push(piece) });
  await response.body?.pipeTo(sink, { signal: AbortSignal.timeout(300) }).catch(() => {});
  return Buffer.concat(pieces).toString();
}

const expired = () =>
  new SignJWT({ aud: "haversack", exp: 1, tenant: "acme", sub: "ann", scope: "read write admin", workspaces: GRANTS })
    .setProtectedHeader({ alg: "HS256" })
    .sign(toBytes(SECRET));

const UNTOUCHED = { leaked: false, changed: false };

test("only the console's page, the health check, the document, links and shares are open without a token", () => {
  const open = OPERATIONS.filter(({ isOpen }) => isOpen).map(({ name }) => name);
  expect(open.sort()).toEqual([
    "GET /console",
    "GET /health",
    "GET /openapi.json",
    "GET /v1/links/{ticket}/{path}",
    "GET /v1/shares/{ticket}",
    "GET /v1/shares/{ticket}/attachments/{path}",
    "GET /v1/shares/{ticket}/directories/{path}",
    "GET /v1/shares/{ticket}/files/{path}",
    "GET /v1/shares/{ticket}/stat/{path}",
    "PUT /v1/links/{ticket}/{path}",
  ]);
});

test.each(OPERATIONS.filter(({ name }) => name.includes("{ticket}")))(
  "$name ignores even the owner's token",
  async ({ name }) => {
    expect(await attempt(name, () => tokenFor(OWNER))).toEqual({ status: 403, ...UNTOUCHED });
  },
);

describe.each(OPERATIONS.filter(({ isOpen }) => !isOpen).map(({ name }) => name))("%s", (name) => {
  const as = (options: Partial<TokenOptions>) => attempt(name, () => tokenFor(options));
  const [isAdmin, isMcp, isShared] = ["/admin/", "/mcp", "/workspaces/tenant/"].map((part) => name.includes(part));

  test("refuses no token, an expired one and a link's signature", async () => {
    for (const credential of [() => null, expired, (ticket: string) => ticket]) {
      expect(await attempt(name, credential)).toEqual({ status: 401, ...UNTOUCHED });
    }
  });

  test("lets the owner write, and a read-only token not", async () => {
    const [owner, reader] = [await as(OWNER), await as({ scopes: ["read"], workspaces: GRANTS })];
    // The upload's id is made up; all else is a request that works, so that the refusals here mean something.
    if (!name.includes("/uploads/")) expect(owner.status).toBeLessThan(300);
    if (isMcp && name !== "POST /v1/mcp") expect(owner.changed).toBe(true);
    // A share's URL would outlast the token that listed it.
    const reads = !isAdmin && !name.endsWith("/shares") && /^GET |links$|batch\/read$|mcp$/.test(name);
    expect(reader).toMatchObject({ status: reads ? 200 : 403, changed: false });
  });

  test("gives nothing to another session, user or tenant", async () => {
    const bound = await attempt(name, () =>
      tokenFor({ session: "other", scopes: name === "POST /v1/mcp" ? ["read"] : OWNER.scopes }),
    );
    expect(bound).toEqual({ status: name === "POST /v1/mcp" ? 200 : 403, ...UNTOUCHED });
    expect(await as({ user: "bob" })).toMatchObject({ ...UNTOUCHED, ...((isAdmin || isShared) && { status: 403 }) });
    expect(await as({ ...OWNER, tenant: "rival" })).toMatchObject(UNTOUCHED);
  });
});

const FILES = String.raw`/v1/(sessions/\{id\}|workspaces/\w+/\{name\})`;

/** Written apart from the service's own tables: all that each set of narrow scopes may do. */
const NARROW = {
  "history:read": /^GET .*\/attachments\/|attachments\/links$|^GET .*\{id\}\/(history|logs$)|^POST .*history\/links$/,
  "files:read": RegExp(
    `^GET ${FILES}/(files|stat|lines|directories|zip|search|versions|labels)\\b|^POST ${FILES}/(links|batch/read)$`,
  ),
  "files:write": RegExp(
    `^PUT .*/attachments/files|/attachments/uploads|^(PUT|DELETE) ${FILES}/(files|directories|labels)|^PATCH ${FILES}/stat/|${FILES}/(uploads|copy|move|batch/write)`,
  ),
  "sessions:read": /^GET \/v1\/sessions(\/\{id\})?$/,
  "sessions:update": /^$/,
  "sessions:delete": /^DELETE \/v1\/sessions\/\{id\}$/,
  "shares:write": /^DELETE .*\/shares\//,
};
const ONLY_TOGETHER = RegExp(
  String.raw`/attachments/copy$|^PATCH /v1/sessions/\{id\}$|^PATCH ${FILES}/files|${FILES}/labels/.*/(undo|redo)$|^GET /v1/search$|/shares$`,
);

describe.each(OPERATIONS.filter(({ isOpen }) => !isOpen).map(({ name }) => name))("with narrow scopes, %s", (name) => {
  const as = (scopes: string[]) => attempt(name, () => tokenFor({ scopes, workspaces: GRANTS, session }));
  const session = name === "POST /v1/mcp" ? "a" : undefined;

  async function check(scopes: string[], isAllowed: boolean) {
    const outcome = await as(scopes);
    // MCP answers 200 to a call that it refuses. Its tools write only to a workspace that the token names.
    if (name.endsWith("/mcp")) {
      expect(outcome).toMatchObject({ changed: name.includes("/workspaces/") && scopes.includes("files:write") });
    } else if (!isAllowed) expect(outcome, String(scopes)).toEqual({ status: 403, ...UNTOUCHED });
    else expect(outcome.status, String(scopes)).toBe((await attempt(name, () => tokenFor(OWNER))).status);
  }

  test("opens to those that name it, and to no other", async () => {
    for (const [scope, routes] of Object.entries(NARROW)) await check([scope], routes.test(name));
    const isCovered = [...Object.values(NARROW), ONLY_TOGETHER].some((routes) => routes.test(name));
    await check(Object.keys(NARROW), isCovered);
  });
});
