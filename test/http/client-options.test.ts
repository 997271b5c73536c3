import { expect, test } from "vitest";
import { BucketFault } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { DEFAULT_LIMITS } from "../../src/contract/limits.ts";
import { service } from "../support/service.ts";

const unset = (names: string) => Object.fromEntries(names.split(" ").map((name) => [name, undefined]));

const WRITE = "ifVersion ifAbsent idempotencyKey retryAge";
const STEPS = "stepwise cursor";

/** What each call answers, when `given` makes its options from their names. */
async function answers(given: (names: string) => object) {
  const user = service().client({}, { limits: given(Object.keys(DEFAULT_LIMITS).join(" ")) });
  const session = user.session("s");
  const [log, { files }] = [session.history(), session];
  const results = [
    await log.append([{ id: "1" }], given(WRITE)),
    await log.merge([{ id: "2" }], given("idField replace loadedVersion idempotencyKey")),
    await session.history("imported").import('{"a":1}\n', given(WRITE)),
    await log.read(given("from limit last")),
    await session.state("k").put({ a: 1 }, given(WRITE)),
    await files.write("d/a.txt", "one", given("ifVersion ifAbsent contentType size")),
    await (await files.read("d/a.txt", given("range ifVersion"))).text(),
    await (await files.read("d/a.txt", { range: { offset: 1, ...given("length") } })).text(),
    await files.copy("d/a.txt", "b.txt", given(`overwrite ${STEPS}`)),
    await files.list("", given("recursive glob limit cursor")),
    await files.search({ pattern: "one", ...given("glob limit cursor") }),
    await session.update(given("title metadata expiresAt"), given("ifVersion")),
    await user.fork("s", "t", given(`upTo ${STEPS}`)),
    (await user.sessions(given("limit cursor"))).sessions.map(({ id }) => id).sort(),
  ];
  return JSON.stringify(results, (name, value) => (/version|At$/.test(name) ? undefined : value));
}

test("an option that the client is given as undefined means the default", async () => {
  expect(await answers(unset)).toBe(await answers(() => ({})));
});

test("the client does not repeat a call whose credentials the store refuses", async () => {
  const store = intercept(memoryBucket(), () => Promise.reject(new BucketFault("refused", "403")));
  const { client, logs } = service({ store });
  await expect(client().sessions()).rejects.toMatchObject({ code: "unavailable", fields: { repeatable: false } });
  expect(logs).toHaveLength(1);
});
