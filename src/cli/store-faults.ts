import { type Abilities, type Bucket, OVERWRITE } from "../bucket/bucket.ts";
import { toBytes } from "../contract/bytes.ts";
import { CLOCK_SKEW_MS } from "../layout/times.ts";

// The faults of a store that Haversack works with all the same, in the words that `doctor` prints.

/** What follows from each missing ability. One that only costs time is no fault. */
const WITHOUT: Partial<Record<keyof Abilities, string>> = {
  updateNeedsKey:
    "If-Match creates a missing key. An edit takes one more round trip, and can bring back a file that another tool deletes at that moment.",
  conditionalDelete:
    "It has no conditional delete. A delete or a move first replaces the file with a small claim, which other tools can see; a file that one of them writes at that moment can be deleted with it.",
  conditionalCompletion:
    "It completes uploads unconditionally. If a server dies while it completes a large upload, that upload can still land over a later write.",
};

const BODY = toBytes("x");

async function nestingFaults(bucket: Bucket, key: string): Promise<string[]> {
  await bucket.put(`${key}/below`, BODY, OVERWRITE);
  const { objects } = await bucket.list({ prefix: key });
  const fault =
    "It cannot list a key beside the keys below it. If a race makes both the file a and the file a/b, one is hidden until the other is deleted.";
  return objects.length < 2 ? [fault] : [];
}

async function settingFaults(bucket: Bucket, key: string): Promise<string[]> {
  const [object, now] = [await bucket.head(key), Date.now()];
  const skew = Math.abs(now - (object?.modifiedAt ?? now));
  return [
    object?.versioned && "Versioning is on, so what is deleted or redacted stays in old versions. Turn it off.",
    object?.expires && "A lifecycle rule expires objects, and will remove the older part of live histories. Remove it.",
    skew > CLOCK_SKEW_MS &&
      `Its clock is ${Math.round(skew / 1000)} s from this machine's. The servers' clocks must agree within a minute.`,
  ].filter((fault) => typeof fault === "string");
}

/** Tries a store that has passed the probe, on scratch objects whose keys start with `prefix`. */
export async function faultsOf(bucket: Bucket, abilities: Abilities, prefix: string): Promise<string[]> {
  const lacking = Object.entries(WITHOUT).filter(([name]) => !abilities[name as keyof Abilities]);
  const key = `${prefix}faults`;
  try {
    await bucket.put(key, BODY, OVERWRITE);
    const found = [...(await settingFaults(bucket, key)), ...(await nestingFaults(bucket, key))];
    return [...found, ...lacking.map(([, fault]) => fault)];
  } finally {
    await bucket.delete([`${key}/below`, key]).catch(() => {});
  }
}
