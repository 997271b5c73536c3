import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { service, snapshot, verdict } from "../support/service.ts";

const { ask, client, bucket } = service();
const JSON_TYPE = { "Content-Type": "application/json" };
const ODD = '{"z":1.0,"2":0,"a":"\\u0000é","big":12345678901234567890}';

function newLog() {
  const path = `/v1/sessions/${crypto.randomUUID()}/history`;
  return { path, text: async (query = "") => (await ask("GET", path + query)).text() };
}

describe("an append", () => {
  test.each([
    ["JSONL", "application/x-ndjson", `${ODD}\n[1]\n`, `${ODD}\n[1]\n`],
    ["curl's default type", "application/x-www-form-urlencoded", '{"a":"b+c%20&d"}', '{"a":"b+c%20&d"}\n'],
    ["a BOM, CRLF and blank lines", "text/plain", `\uFEFF${ODD}\r\n\r\n2`, `${ODD}\n2\n`],
    ["a JSON array", "application/json; charset=utf-8", `[${ODD}, {"b": 1}]`, `${ODD}\n{"b": 1}\n`],
    [
      "a JSON object on several lines",
      "Application/JSON",
      '\uFEFF{\n  "a": "x y",\n  "b": 1.50\n}\n',
      '{"a":"x y","b":1.50}\n',
    ],
  ])("takes %s", async (_, type, body, stored) => {
    const { path, text } = newLog();
    const response = await ask("POST", path, { body, headers: { "Content-Type": type } });
    const commit = await response.json();
    expect(commit).toMatchObject({ first: 0, count: stored.split("\n").length - 1 });
    expect(response.headers.get("ETag")).toBe(`"${commit.version}"`);
    expect(await text()).toBe(stored);
  });

  test("with a bad line names it and stores nothing", async () => {
    const before = await snapshot(bucket);
    const response = await ask("POST", newLog().path, { body: '{"a":1}\n\n{"a":NaN}\n' });
    expect(response.headers.get("Content-Type")).toBe("application/problem+json");
    expect(await response.json()).toMatchObject({ status: 400, code: "invalid_entry", line: 3 });
    expect(await verdict(ask("POST", newLog().path, { body: Uint8Array.of(34, 0xe9, 34) }))).toBe("400 invalid_entry");
    expect(await snapshot(bucket)).toEqual(before);
  });

  test("of JSONL sent as JSON says which type to use", async () => {
    const response = await ask("POST", newLog().path, { body: "{}\n{}\n", headers: JSON_TYPE });
    expect((await response.json()).detail).toContain("application/x-ndjson");
  });

  test("heeds its key and its condition, also in a weak or unquoted ETag", async () => {
    const { path, text } = newLog();
    const post = (body: string, headers = {}) => ask("POST", path, { body, headers });
    const first = await (await post("1", { "Idempotency-Key": "100%" })).json();
    expect(await (await post("1", { "Idempotency-Key": "100%" })).json()).toEqual(first);
    expect(await verdict(post("2", { "Idempotency-Key": "100%" }))).toBe("422 idempotency_mismatch");
    const second = await (await post("2", { "If-Match": `W/"${first.version}"` })).json();
    expect(await verdict(post("9", { "If-Match": `"${first.version}"` }))).toBe("412 precondition_failed");
    expect(await verdict(post("9", { "If-None-Match": "*" }))).toBe("412 precondition_failed");
    expect(await verdict(post("9", { "If-Match": '"a", "b"' }))).toBe("400 invalid_request");
    expect(await verdict(post("3", { "If-Match": second.version }))).toBe("200");
    expect(await text()).toBe("1\n2\n3\n");
  });
});

describe("a read", () => {
  test("describes its window in headers, and answers 304 while nothing has changed", async () => {
    const { path, text } = newLog();
    await ask("POST", path, { body: "0\n1\n2\n3\n4" });
    const response = await ask("GET", `${path}?last=2`);
    expect(Object.fromEntries(response.headers)).toMatchObject({
      "content-type": "application/x-ndjson",
      "haversack-first": "3",
      "haversack-entries": "2",
      "haversack-count": "5",
    });
    expect(await response.text()).toBe("3\n4\n");
    expect(await text("?from=1&limit=2")).toBe("1\n2\n");
    const headers = { "If-None-Match": `W/${response.headers.get("ETag")}` };
    expect(await verdict(ask("GET", path, { headers }))).toBe("304");
  });

  test("of an unknown session is empty, and creates nothing", async () => {
    const before = await snapshot(bucket);
    expect(await newLog().text()).toBe("");
    expect(await snapshot(bucket)).toEqual(before);
  });

  test.each(["last=-1", "last=1.5", "last=", "last=ten", "from=1e3", "last=1&last=2"])("refuses ?%s", async (query) => {
    expect(await verdict(ask("GET", `${newLog().path}?${query}`))).toBe("400 invalid_request");
  });
});

describe("a splice or a merge", () => {
  async function started() {
    const log = newLog();
    const headers = {
      ...JSON_TYPE,
      "If-Match": (await ask("POST", log.path, { body: "0\n1\n2" })).headers.get("ETag") ?? "",
    };
    return { ...log, patch: (body: string) => ask("PATCH", log.path, { body, headers }) };
  }

  test("keeps the text of the entries in its JSON body", async () => {
    const { path, text, patch } = await started();
    await patch(`{"entries": [9], "from": 1, "remove": 1, "\\u0065ntries" : [ ${ODD} , "a,]:" ]}`);
    await ask("POST", `${path}/merge`, { body: '{"entries":[{"id":"x","n":1.0}]}' });
    expect(await text()).toBe(`0\n${ODD}\n"a,]:"\n2\n{"id":"x","n":1.0}\n`);
  });

  test("is refused without a version, or with a misspelt field that would have cleared the log", async () => {
    const { path, text, patch } = await started();
    expect(await verdict(ask("PATCH", path, { json: { from: 0 } }))).toBe("428 precondition_required");
    expect((await (await patch('{"from":0,"remvoe":1}')).json()).detail).toContain("remvoe");
    for (const body of ["", "[]", '{"from":0', '{"from":"0"}'])
      expect(await verdict(patch(body))).toBe("400 invalid_request");
    expect(await text()).toBe("0\n1\n2\n");
  });
});

test("the client's entries and state arrive byte for byte by every way in", async () => {
  const space = fc.constantFrom("", " ", "\t");
  const entry = fc.tuple(space, fc.json({ stringUnit: "binary" }), space).map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(entry, async (line) => {
      const session = client().session(crypto.randomUUID());
      const log = session.history().raw;
      const { version } = await log.append([line]);
      await log.splice({ ifVersion: version, from: 1, entries: [line] });
      await log.merge([line], { idField: "no such field" });
      await log.commitStaged([await log.stage([line])], [line]);
      expect((await log.read()).entries).toEqual(Array(5).fill(line));
      await session.state("doc").raw.put(line);
      expect((await session.state("doc").raw.get())?.value).toBe(line);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test("a state document is put, swapped and deleted under its ETag", async () => {
  const path = "/v1/sessions/s/state/a%2Fb";
  expect(await verdict(ask("GET", path))).toBe("404 not_found");
  const created = await ask("PUT", path, { body: '{"a": 1.0}\n', headers: { "If-None-Match": "*" } });
  const current = { "If-Match": created.headers.get("ETag") ?? "" };
  expect(await (await ask("GET", path)).text()).toBe('{"a": 1.0}');
  expect(await verdict(ask("PUT", path, { body: "2", headers: { "If-None-Match": "*" } }))).toBe(
    "412 precondition_failed",
  );
  expect(await verdict(ask("PUT", path, { body: "{" }))).toBe("400 invalid_entry");
  expect(await verdict(ask("PUT", path, { body: "2", headers: current }))).toBe("200");
  expect(await verdict(ask("DELETE", path, { headers: current }))).toBe("412 precondition_failed");
  expect(await verdict(ask("DELETE", path))).toBe("200");
  expect(await verdict(ask("DELETE", path))).toBe("404 not_found");
});
