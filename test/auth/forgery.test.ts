import { expect, test } from "vitest";
import { ORIGIN, service, snapshot, verdict } from "../support/service.ts";

const OTHER = "https://other.test";

test.each([
  [{ Origin: OTHER }, [], "403 forbidden"],
  [{ Origin: OTHER, "Content-Type": "Text/Plain; x=application/json" }, [], "403 forbidden"],
  [{ Origin: OTHER, "Content-Type": "application/x-www-form-urlencoded" }, [], "403 forbidden"],
  [{ Origin: OTHER, Authorization: "Basic remembered" }, [], "403 forbidden"],
  [{ Origin: OTHER }, ["*"], "403 forbidden"],
  [{ Origin: "null" }, [], "403 forbidden"],
  [{ Origin: OTHER }, [OTHER], "200"],
  [{ Origin: OTHER, Authorization: "Bearer the host's own" }, [], "200"],
  [{ Origin: OTHER, "Content-Type": "application/x-ndjson" }, [], "200"],
  [{ Origin: OTHER, "Sec-Fetch-Site": "same-origin" }, [], "200"],
  [{ Origin: ORIGIN }, [], "200"],
  [{}, [], "200"],
])("under a host's cookie, a post with %j and the origins %j gets %s", async (headers, corsOrigins, expected) => {
  const authenticate = () => ({ tenant: "acme", user: "ann", scopes: ["read", "write"] });
  const { ask, bucket } = service({ authenticate, corsOrigins });
  expect(await verdict(ask("POST", "/v1/sessions/s/history", { token: null, headers, body: "1" }))).toBe(expected);
  expect(Object.keys(await snapshot(bucket)).length > 0).toBe(expected === "200");
});
