import { toBytes } from "../../contract/bytes.ts";
import { BucketFault, CREATE, OVERWRITE, replacing, type WriteMode } from "../bucket.ts";
import { type Scratch, WRONG_ETAG } from "./scratch.ts";

// What a store must do. Each function here answers with what is wrong, if anything is.

interface Trial {
  /** In the order of their bytes, which a store that lists folder by folder gets wrong. */
  name: string;
  /** Whether the key holds an object beforehand. */
  occupied: boolean;
  mode(etag: string | undefined): WriteMode;
  lands: boolean;
  otherwise: string;
}

const TRIALS: readonly Trial[] = [
  {
    name: "a",
    occupied: true,
    mode: () => CREATE,
    lands: false,
    otherwise: "it ignores If-None-Match and overwrote an object",
  },
  {
    name: "b",
    occupied: true,
    mode: () => replacing(WRONG_ETAG),
    lands: false,
    otherwise: "it ignores If-Match and overwrote an object that had another ETag",
  },
  {
    name: "c.d",
    occupied: true,
    mode: replacing,
    lands: true,
    otherwise: "it failed an If-Match write that had the right ETag",
  },
  {
    name: "c/d",
    occupied: false,
    mode: () => CREATE,
    lands: true,
    otherwise: "it failed an If-None-Match write to a free key",
  },
];

const isRefusal = (fault: unknown): fault is BucketFault => fault instanceof BucketFault && fault.kind === "refused";

async function runTrial(scratch: Scratch, key: string, trial: Trial): Promise<string | undefined> {
  const before = trial.occupied ? await scratch.bucket.put(key, toBytes("before"), OVERWRITE) : null;
  const write = (): Promise<unknown> => scratch.bucket.put(key, toBytes("after"), trial.mode(before?.etag));
  try {
    return (await (trial.lands ? scratch.lands(write) : scratch.fails(write))) ? undefined : trial.otherwise;
  } catch (fault) {
    // Only where a plain write has just worked is a refusal about the condition, not about permissions.
    if (isRefusal(fault) && before) return `it rejects conditional writes (${fault.message})`;
    throw fault;
  }
}

export async function tryConditions(scratch: Scratch): Promise<string | undefined> {
  const results = await Promise.allSettled(TRIALS.map((trial) => runTrial(scratch, scratch.key(trial.name), trial)));
  for (const result of results) if (result.status === "fulfilled" && result.value) return result.value;
  for (const result of results) if (result.status === "rejected") throw result.reason;
  return undefined;
}

/** Lists what the other trials have left, so it comes last. */
export async function tryListing(scratch: Scratch): Promise<string | undefined> {
  const { bucket, prefix } = scratch;
  const list = async (after?: string): Promise<string[]> =>
    (await bucket.list({ prefix, after })).objects.map(({ key }) => key);
  const start = scratch.key("b");
  try {
    const [all, rest] = await Promise.all([list(), list(start)]);
    if (all.join() !== all.toSorted().join()) return "it does not list keys in order";
    if (rest.some((key) => key <= start)) return "it ignores StartAfter in a listing";
    // A page may be short, but it has no gaps.
    const expected = TRIALS.map(({ name }) => scratch.key(name));
    const isWhole = all.length > 0 && all.slice(0, expected.length).every((key, number) => key === expected[number]);
    return isWhole ? undefined : "a new object was missing from a listing";
  } catch (fault) {
    if (isRefusal(fault)) return `it rejects listings (${fault.message})`;
    throw fault;
  }
}
