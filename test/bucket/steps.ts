import fc from "fast-check";
import { type Bucket, CREATE, OVERWRITE, replacing } from "../../src/bucket/bucket.ts";
import { namesIn } from "../../src/bucket/suite/bodies.ts";
import { toBytes, toText } from "../../src/contract/bytes.ts";
import { hasCode } from "../../src/contract/errors.ts";

// No key is also a folder of another, since MinIO lists only one of the two.
const key = fc.constantFrom("a", "a.b", "d-1", "d/", "d/a", "d/b c", "d/e/", "d/e/f", "d0", "é/😀", "é/～");
const small = fc.nat(8);

const put = fc.record({
  call: fc.constant("put"),
  key,
  text: fc.string({ maxLength: 8 }),
  mode: fc.constantFrom("overwrite", "create", "current", "stale"),
});

const step = fc.oneof(
  { arbitrary: put, weight: 3 },
  fc.record({ call: fc.constant("delete"), keys: fc.uniqueArray(key, { maxLength: 2 }) }),
  fc.record({
    call: fc.constant("get"),
    key,
    range: fc.oneof(
      fc.constant(undefined),
      fc.record({ offset: small, length: small }, { requiredKeys: ["offset"], noNullPrototype: true }),
      fc.record({ suffix: small }, { noNullPrototype: true }),
    ),
  }),
  fc.record({
    call: fc.constant("list"),
    prefix: fc.constantFrom("", "", "d", "d/", "d/e/", "é/", "none/"),
    shallow: fc.boolean(),
    after: fc.option(key, { nil: undefined, freq: 2 }),
    limit: fc.integer({ min: 1, max: 4 }),
  }),
);

export const steps = fc.array(step, { minLength: 40, maxLength: 40 });

/** Makes one call, and gives what any backend should agree on. */
export async function perform(bucket: Bucket, next: typeof step extends fc.Arbitrary<infer T> ? T : never) {
  if (next.call === "delete") return bucket.delete(next.keys);
  if (next.call === "list") return namesIn(bucket, next);
  if (next.call === "put") {
    const etag = (await bucket.head(next.key))?.etag;
    const modes = { overwrite: OVERWRITE, create: CREATE, current: replacing(etag), stale: replacing(etag && "0") };
    const body = toBytes(next.key.endsWith("/") ? "" : next.text);
    return (await bucket.put(next.key, body, modes[next.mode])) !== null;
  }
  try {
    const object = await bucket.get(next.key, next.range);
    return object && { size: object.size, range: object.range, text: toText(await object.bytes()) };
  } catch (error) {
    if (hasCode(error, "range_not_satisfiable")) return error.fields;
    throw error;
  }
}
