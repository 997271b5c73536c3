import { expect, it, onTestFinished, vi } from "vitest";
import { CREATE } from "../../src/bucket/bucket.ts";
import { r2Bucket } from "../../src/bucket/r2/r2.ts";

/** Miniflare neither throttles nor goes down, so these errors come from a binding that only throws. */
const throwing = (message: string) => ({ put: () => Promise.reject(new Error(message)) });

it.each([
  ["put: Too many requests. (10058)", "throttled"],
  ["put: No such bucket. (10006)", "refused"],
  ["put: The object is locked by the bucket policy. (10069)", "refused"],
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

it("reads R2's refusal of a large object as a limit", async () => {
  const write = r2Bucket(throwing("put: Too large. (100100)")).put("a", new Uint8Array(), CREATE);
  await expect(write).rejects.toMatchObject({ code: "limit_exceeded" });
});

it("gives up on a binding that does not answer, and drops a body that comes late", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [answer, cancel, never] = [Promise.withResolvers(), vi.fn(), () => new Promise(() => {})];
  const bucket = r2Bucket({ get: () => answer.promise, put: never, delete: never });
  const calls = [bucket.get("a"), bucket.put("a", new Uint8Array(), CREATE), bucket.delete(["a"])];
  const faults = Promise.all(calls.map((call) => call.catch(({ kind, message }) => `${kind}: ${message}`)));
  await vi.runAllTimersAsync();
  expect(await faults).toEqual([5, 10, 120].map((s) => `unsure: The R2 bucket did not answer within ${s} s.`));
  answer.resolve({ size: 1, uploaded: new Date(), body: new ReadableStream({ cancel }) });
  await vi.waitFor(() => expect(cancel).toHaveBeenCalled());
});
