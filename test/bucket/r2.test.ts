import { expect, it } from "vitest";
import { CREATE } from "../../src/bucket/bucket.ts";
import { r2Bucket } from "../../src/bucket/r2/r2.ts";

/** Miniflare neither throttles nor goes down, so these errors come from a binding that only throws. */
const throwing = (message: string) => ({ put: () => Promise.reject(new Error(message)) });

it.each([
  ["put: Too many requests. (10058)", "throttled"],
  ["put: No such bucket. (10006)", "refused"],
  ["put: Internal error. (10001)", "unsure"],
  ["put: Unavailable. (10043)", "unsure"],
  ["Network connection lost.", "unsure"],
])("reads %j as %s", async (message, kind) => {
  const write = r2Bucket(throwing(message)).put("a", new Uint8Array(), CREATE);
  await expect(write).rejects.toMatchObject({ code: "unavailable", kind });
});

it("gives each binding one identity, and no two the same", () => {
  const [one, other] = [throwing(""), throwing("")];
  expect(r2Bucket(one).identity).toBe(r2Bucket(one).identity);
  expect(r2Bucket(one).identity).not.toBe(r2Bucket(other).identity);
});
