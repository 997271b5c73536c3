import { describe, expect, test } from "vitest";
import { BucketFault, OVERWRITE } from "../../src/bucket/bucket.ts";
import { rootFolder } from "../../src/bucket/store-time.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toBytes, toText } from "../../src/contract/bytes.ts";
import { restorePolicy } from "../../src/operations/policy/restore.ts";
import { runtimeOf } from "../../src/sessions/options.ts";
import { deployment } from "../support/deployment.ts";
import { service, snapshot, tokenFor, verdict } from "../support/service.ts";

const KEY = "policies/t.json";

async function suspended() {
  const site = await deployment();
  await site.session().files.write("a", "a");
  await site.store().tenant("t").setPolicy({ suspended: true });
  const textAt = async (key: string) => toText(await (await site.memory.get(key)).bytes());
  const rewrite = async (key: string, change: (text: string) => string) =>
    site.memory.put(key, toBytes(change(await textAt(key))), OVERWRITE);
  const write = (through?) =>
    site
      .session("s", through)
      .files.write("b", "b")
      .then(
        () => "ok",
        ({ code }) => code,
      );
  return { ...site, textAt, rewrite, write };
}

describe("a policy that cannot be read", () => {
  test.each([
    ["is empty", () => ""],
    ["is cut", (text) => text.slice(0, -10)],
    ["is an empty object", () => "{}"],
    ["is null", () => "null"],
    ["was edited", (text) => text.replace('"suspended":true', '"suspended":false')],
  ])("because it %s refuses writes with the cause, until it is deleted", async (_, change) => {
    const { rewrite, write, session, store } = await suspended();
    await rewrite(KEY, change);
    await expect(session().files.delete("a")).rejects.toMatchObject({ code: "damaged", fields: { object: KEY } });
    await expect(store().tenant("t").setPolicy({ quotaBytes: 1 })).rejects.toThrow("policy --delete");
    expect([await write(), await (await session().files.read("a")).text()]).toEqual(["damaged", "a"]);
    await store().user({ tenant: "other", user: "u" }).session("s").files.write("a", "a");
    await store().tenant("t").deletePolicy();
    expect(await write()).toBe("ok");
  });

  test("lets no token in that it may have revoked", async () => {
    const { store, rewrite, memory } = await suspended();
    await store().tenant("t").revoke({ user: "bob" });
    await rewrite(KEY, () => "torn");
    const token = await tokenFor({ tenant: "t", user: "u" });
    for (const ring of [1, 4])
      expect(await verdict(service({ store: memory, ring }).ask("GET", "/v1/sessions/s/files/a", { token }))).toBe(
        "500 damaged",
      );
  });

  test("gives a call over MCP a tool's error, and no data", async () => {
    const { store, rewrite, memory } = await suspended();
    await store().tenant("t").revoke({ user: "bob" });
    await rewrite(KEY, () => "torn");
    const response = await service({ store: memory }).ask("POST", "/v1/sessions/s/mcp", {
      token: await tokenFor({ tenant: "t", user: "u" }),
      headers: { Accept: "application/json, text/event-stream" },
      json: { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "file_access_ls" } },
    });
    expect(await response.text()).toMatch(/Error \(damaged\): The storage did not complete the call/);
  });

  test("because it is of a later format says so", async () => {
    const { rewrite, write } = await suspended();
    await rewrite(KEY, (text) => text.replace('"format":2', '"format":3'));
    expect(await write()).toBe("unsupported_format");
  });

  test("because the store fails refuses the write as one that stored nothing", async () => {
    const { memory, write } = await suspended();
    const before = await snapshot(memory, "");
    const failing = intercept(memory, (call, send) =>
      call.keys[0] === KEY ? Promise.reject(new BucketFault("unsure", "down")) : send(),
    );
    expect([await write(failing), await snapshot(memory, "")]).toEqual(["unavailable", before]);
  });

  test("and held only a quota is reported by the sweep, and refuses writes from then on", async () => {
    const { store, rewrite, write, sweepAll, clock } = await suspended();
    await store().tenant("t").setPolicy({ suspended: false, quotaBytes: 1e9 });
    await rewrite(KEY, () => "torn");
    clock.advance(600_000);
    expect(JSON.stringify((await sweepAll()).problems)).toContain(KEY);
    expect(await write()).toBe("damaged");
  });
});

describe("the list of restricted tenants", () => {
  test("may be lost with the format file", async () => {
    const { memory, write, store } = await suspended();
    await memory.delete(["haversack.json"]);
    expect(await write()).toBe("tenant_suspended");
    await store().user({ tenant: "other", user: "u" }).session("s").files.write("a", "a");
    expect([await memory.head("haversack.json"), await write()]).toEqual([expect.anything(), "tenant_suspended"]);
  });

  test("may be dropped by a release that does not know it", async () => {
    const { rewrite, write } = await suspended();
    await rewrite("haversack.json", (text) => JSON.stringify({ ...JSON.parse(text), restricted: undefined }));
    expect(await write()).toBe("tenant_suspended");
  });

  test("gives way to a mark on all once it is long", async () => {
    const { rewrite, write, store, textAt } = await suspended();
    const others = Object.fromEntries(Array.from({ length: 999 }, (_, n) => [`writes:${n}`, "x"]));
    await rewrite("haversack.json", (text) => {
      const file = JSON.parse(text);
      return JSON.stringify({ ...file, restricted: { ...file.restricted, ...others } });
    });
    await store().tenant("one more").setPolicy({ suspended: true });
    expect([JSON.parse(await textAt("haversack.json")).restricted, await write()]).toEqual([
      { "*": "" },
      "tenant_suspended",
    ]);
  });
});

test("a write that was allowed long before a suspension is not acknowledged after it", async () => {
  const { session, store, clock } = await deployment();
  await session().files.write("a", "a");
  const started = Promise.withResolvers<ReadableStreamDefaultController>();
  const files = session().files;
  await files.write("b", "b");
  const writing = files.write("slow", new ReadableStream({ pull: (body) => started.resolve(body) }));
  const body = await started.promise;
  await store().tenant("t").setPolicy({ suspended: true });
  clock.advance(90_000);
  body.close();
  await expect(writing).rejects.toMatchObject({
    code: "outcome_unknown",
    message: expect.stringContaining("suspended"),
  });
});

test("the repeat of a write whose answer was lost is not told that nothing was stored", async () => {
  const site = service();
  const admin = await tokenFor({ scopes: ["admin"] });
  let isFirst = true;
  async function losing(url: string, init: RequestInit) {
    const response = await site.fetch(url, init);
    if (!isFirst) return response;
    isFirst = false;
    await site.ask("PATCH", "/v1/admin/policy", { token: admin, json: { suspended: true } });
    throw new Error("The connection broke.");
  }
  const history = site.client({}, { fetch: losing }).session("s").history();
  await expect(history.append([1])).rejects.toMatchObject({ code: "outcome_unknown" });
  expect((await history.read()).entries).toEqual([1]);
});

test("a restored policy is taken whole where there is none, and otherwise adds only its revocations", async () => {
  const { store, textAt, memory, clock, write } = await suspended();
  const tenant = store().tenant("t");
  const { userRevokedAt } = await tenant.revoke({ user: "ann" });
  const saved = toBytes(await textAt(KEY));
  const restore = () => restorePolicy(rootFolder(memory, runtimeOf({ clock })), "t", saved);
  await tenant.deletePolicy();
  await restore();
  expect(await write()).toBe("tenant_suspended");

  await tenant.deletePolicy();
  await tenant.setPolicy({ quotaBytes: 1e9 });
  await restore();
  expect(await tenant.policy({ user: "ann" })).toMatchObject({ quotaBytes: 1e9, suspended: false, userRevokedAt });
});
