import { expect, test, vi } from "vitest";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toText } from "../../src/contract/bytes.ts";
import { createStore } from "../../src/store.ts";

test("a redaction erases its text though a slow read of the deleted log before it ends meanwhile", async () => {
  const bucket = memoryBucket();
  const gates = new Map();
  /** Holds back the answer to the next GET of a key that ends so. */
  function hold(suffix) {
    const gate = { reached: Promise.withResolvers(), open: Promise.withResolvers() };
    gates.set(suffix, gate);
    return gate;
  }
  const gated = intercept(bucket, async ({ method, keys: [key] }, send) => {
    const [suffix, gate] = [...gates].find(([end]) => method === "get" && key.endsWith(end)) ?? [];
    gates.delete(suffix);
    const answer = await send();
    gate?.reached.resolve();
    await gate?.open.promise;
    return answer;
  });
  const logOn = (on) => createStore({ bucket: on, ring: 2 }).user({ tenant: "t", user: "u" }).session("s").history();
  const [here, elsewhere] = [logOn(gated), logOn(bucket)];

  await elsewhere.append(["old"]);
  const slot = hold("head-1.jsonl");
  const slowRead = here.read();
  await slot.reached.promise;
  await elsewhere.delete();
  await elsewhere.append(["secret"]);

  const { version } = await here.read();
  const record = hold("session.json");
  const redaction = here.splice({ ifVersion: version, from: 0, entries: ["redacted"] });
  await vi.waitFor(async () => expect((await elsewhere.read()).entries).toEqual(["redacted"]));
  slot.open.resolve();
  expect((await slowRead).entries).toEqual(["old"]);
  record.open.resolve();
  await redaction;

  for (const { key } of (await bucket.list({ prefix: "" })).objects) {
    expect(toText(await (await bucket.get(key)).bytes()), key).not.toContain("secret");
  }
});
