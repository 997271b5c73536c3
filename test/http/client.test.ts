import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { type ClientOptions, HaversackError } from "../../src/client/index.ts";
import { service } from "../support/service.ts";

type Fault = (send: () => Promise<Response>, init: RequestInit, url: string) => Promise<Response>;

/** A client whose requests meet these faults in turn, and then none. `direct` bypasses them. */
function behind(...faults: Fault[]) {
  const { client, fetch: forward, bucket } = service();
  const sent: Headers[] = [];
  const fetch: ClientOptions["fetch"] = (url, init) => {
    sent.push(new Headers(init.headers));
    const send = () => forward(url, init);
    return faults.shift()?.(send, init, url) ?? send();
  };
  return { session: client({}, { fetch }).session("s"), direct: client().session("s"), sent, faults, bucket };
}

const lost: Fault = (send) => send().then(() => Promise.reject(new TypeError("fetch failed")));
const gateway: Fault = (send) => send().then(() => new Response("<h1>Bad gateway</h1>", { status: 502 }));
const problem =
  (status: number, code: string, fields = {}) =>
  async () =>
    new Response(JSON.stringify({ code, detail: code, ...fields }), {
      status,
      headers: { "Content-Type": "application/problem+json" },
    });

/** Ends the body after `bytes`, as if nothing were wrong. */
const cutAt =
  (bytes: number, meanwhile?: () => Promise<unknown>): Fault =>
  async (send) => {
    const response = await send();
    const body = (await response.arrayBuffer()).slice(0, bytes);
    await meanwhile?.();
    return new Response(body, response);
  };

describe("when an answer is lost", () => {
  test("an append is repeated under one key, says how old it is, and is stored once", async () => {
    const { session, direct, sent } = behind(lost, gateway, cutAt(5));
    expect(await session.history().append(["once"])).toMatchObject({ first: 0, count: 1 });
    expect((await direct.history().read()).entries).toEqual(["once"]);
    expect(new Set(sent.map((headers) => headers.get("Idempotency-Key"))).size).toBe(1);
    expect(sent.map((headers) => headers.has("Haversack-Retry-Age"))).toEqual([false, true, true, true]);
  });

  test("a conditional write does not fail on its own success", async () => {
    const { session, direct, faults } = behind(lost);
    const { version } = await session.state("doc").put(1, { ifAbsent: true });
    expect(await direct.state("doc").get()).toEqual({ value: 1, version });
    const commit = await direct.history().append([1, 2]);
    faults.push(lost);
    expect(await session.history().splice({ ifVersion: commit.version, from: 1 })).toMatchObject({ count: 1 });
  });

  test("a write that cannot be repeated is sent once, and its outcome is unknown", async () => {
    const { session, direct, sent } = behind(lost);
    await direct.files.write("a.txt", "a");
    await expect(session.files.edit("a.txt", [{ append: "b" }])).rejects.toMatchObject({ code: "outcome_unknown" });
    expect(sent).toHaveLength(1);
  });

  test("between the service and the bucket, the same key settles it", async () => {
    const { session, direct, sent } = behind((send) =>
      send().then(problem(503, "outcome_unknown", { repeatable: true })),
    );
    await session.history().append(["once"]);
    expect((await direct.history().read()).entries).toEqual(["once"]);
    expect(sent[1]?.has("Haversack-Retry-Age")).toBe(true);
    const unsettled = behind(problem(503, "outcome_unknown", { repeatable: false }));
    await expect(unsettled.session.history().append([1])).rejects.toMatchObject({ code: "outcome_unknown" });
  });

  test("a later refusal does not pass for proof that nothing was stored", async () => {
    const { session } = behind(lost, problem(401, "token_expired"));
    await expect(session.history().append([1])).rejects.toMatchObject({ code: "outcome_unknown" });
  });

  test("again and again, a read is unavailable and a write's outcome unknown", async () => {
    const down = () => behind(...Array(9).fill(gateway)).session.history();
    await Promise.all([
      expect(down().read()).rejects.toMatchObject({ code: "unavailable" }),
      expect(down().append([1])).rejects.toMatchObject({ code: "outcome_unknown" }),
    ]);
  });
});

test("a 503 or a 429 is tried again, and other errors are thrown as the library throws them", async () => {
  const { session, sent } = behind(problem(503, "unavailable"), problem(429, "rate_limited"));
  await session.history().append([1]);
  const error = await session
    .history()
    .append([2], { ifVersion: "0" })
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(HaversackError);
  expect(error).toMatchObject({ code: "precondition_failed", status: 412 });
  expect(sent).toHaveLength(4);
});

test("a wrong URL is an error, never a missing file or an empty history", async () => {
  const session = service().client({}, { url: "http://haversack.test/wrong" }).session("s");
  const calls = [session.files.stat("a"), session.info(), session.state("a").get(), session.history().read()];
  const refusal = { code: "not_found", message: expect.stringContaining("No route") };
  await Promise.all(calls.map((call) => expect(call).rejects.toMatchObject(refusal)));
});

test("a range is asked for past the browser's cache", async () => {
  const modes: unknown[] = [];
  const { session, direct } = behind((send, { cache }) => {
    modes.push(cache);
    return send();
  });
  await direct.files.write("a.txt", "text");
  expect(await (await session.files.read("a.txt", { range: { offset: 2 } }))?.text()).toBe("xt");
  expect(modes).toEqual(["no-store"]);
});

test("a weakened ETag still gives the version", async () => {
  const { session, direct } = behind(async (send) => {
    const response = await send();
    response.headers.set("ETag", `W/${response.headers.get("ETag")}`);
    return response;
  });
  const { version } = await direct.history().append([1]);
  expect((await session.history().read()).version).toBe(version);
});

describe("a history that is cut on its way", () => {
  const ENTRIES = ["first", "sécond", "third"];

  test.each([0, 3, 8, 11, 25])("after %i bytes is resumed with no gap or repeat", async (bytes) => {
    const { session, direct } = behind(cutAt(bytes), cutAt(9));
    await direct.history().append(ENTRIES);
    expect((await session.history().read()).entries).toEqual(ENTRIES);
  });

  test("and has changed meanwhile fails an export, and is read afresh by read", async () => {
    const { session, direct, faults } = behind();
    const change = cutAt(10, () => direct.history().append(["more"]));
    await direct.history().append(ENTRIES);
    faults.push(change);
    const { body } = await session.history().export();
    await expect(new Response(body).text()).rejects.toMatchObject({ code: "history_changed" });
    faults.push(change);
    expect((await session.history().read()).entries).toEqual([...ENTRIES, "more", "more"]);
  });

  test("every time is an error, never a shorter history", async () => {
    const { session, direct } = behind(cutAt(10), ...Array(9).fill(cutAt(1)));
    await direct.history().append(ENTRIES);
    await expect(session.history().read()).rejects.toThrow("cut after 1 of 3 entries");
  });
});

test("the client is at most 12 KiB gzipped, and holds nothing of the server", async () => {
  const { outputFiles, metafile } = await build({
    entryPoints: ["src/client/index.ts"],
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    write: false,
    metafile: true,
  });
  const foreign = Object.keys(metafile.inputs).filter((path) => !/^src\/(client|contract|wire)\//.test(path));
  expect(foreign).toEqual([]);
  expect(gzipSync(outputFiles[0].contents, { level: 9 }).length).toBeLessThanOrEqual(12 * 1024);
});
