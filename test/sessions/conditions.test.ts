import { expect, test } from "vitest";
import { ROUTES } from "../../functions/routes/index.ts";
import { service, snapshot, tokenFor, verdict } from "../support/service.ts";

test("a session's ETag serves If-Match and If-None-Match", async () => {
  const { ask } = service();
  const patch = (headers) => ask("PATCH", "/v1/sessions/s", { json: { title: "t" }, headers });
  const stale = (await patch({})).headers.get("ETag");
  const fresh = (await patch({ "If-Match": stale })).headers.get("ETag");
  expect(await verdict(ask("GET", "/v1/sessions/s", { headers: { "If-None-Match": fresh } }))).toBe("304");
  expect(await verdict(patch({ "If-Match": stale }))).toBe("412 precondition_failed");
  expect(await verdict(ask("DELETE", "/v1/sessions/s", { headers: { "If-Match": stale } }))).toBe(
    "412 precondition_failed",
  );
  expect(await verdict(ask("DELETE", "/v1/sessions/s", { headers: { "If-Match": fresh } }))).toBe("204");
});

test("no route succeeds, or changes anything, against a false condition", async () => {
  const { ask, bucket, client } = service();
  const session = client().session("x");
  await session.history().append([1]);
  await session.state("x").put(1);
  for (const files of [session.files, session.notes, client().workspace("user", "x")]) await files.write("x", "x");
  const { url } = await session.files.link("x", { kind: "upload", overwrite: true });
  const token = await tokenFor({ scopes: ["read", "write", "admin", "operator"] });
  const before = await snapshot(bucket);

  for (const { method, path, headers: heeded = [] } of ROUTES) {
    const target = path.includes("{ticket}") ? url : path.replace("{owner}", "user").replace(/\{\w+\}/g, "x");
    const conditions = { "If-Match": '"stale"', "If-Unmodified-Since": "Sat, 01 Jan 2000 00:00:00 GMT" };
    for (const [name, value] of Object.entries({ ...conditions, ...(method !== "GET" && { "If-None-Match": "*" }) })) {
      const response = await ask(method, target, {
        token,
        headers: { [name]: value },
        json: method === "GET" ? undefined : {},
      });
      const where = `${method} ${path} ${name}`;
      expect(response.status, where).toBeGreaterThanOrEqual(400);
      if (!heeded.includes(name)) expect((await response.json()).detail, where).toContain(`does not take ${name}`);
    }
  }
  expect(await snapshot(bucket)).toEqual(before);
});

test("a state document whose ETag was dropped on the way is an error, not a version", async () => {
  const { client, fetch } = service();
  await client().session("s").state("doc").put(1);
  async function dropping(url: string, init: RequestInit) {
    const response = await fetch(url, init);
    response.headers.delete("ETag");
    return response;
  }
  await expect(client({}, { fetch: dropping }).session("s").state("doc").get()).rejects.toThrow("no ETag");
});
