import { type Abilities, type Bucket, OVERWRITE } from "../bucket/bucket.ts";
import { listPages } from "../bucket/listing.ts";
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

/** In the order of their bytes. A store made of folders lists `b/c` first, and may not hold `d` beside `d/e`. */
const NAMES = ["b.c", "b/c", "b0", "d", "d/e"];

async function listingFaults(bucket: Bucket, prefix: string): Promise<string[]> {
  const listed: string[] = [];
  for await (const { objects } of listPages(bucket, { prefix })) {
    listed.push(...objects.map(({ key }) => key.slice(prefix.length)));
  }
  return [
    listed.join() !== listed.toSorted().join() &&
      "It lists folder by folder, not in the order of the keys. A long listing, and so a fork, a zip or a delete, can miss files. Use another store.",
    !(listed.includes("d") && listed.includes("d/e")) &&
      "It cannot list a key beside the keys below it. If a race makes both the file a and the file a/b, one is hidden until the other is deleted.",
  ].filter((fault) => fault !== false);
}

async function settingFaults(bucket: Bucket, key: string): Promise<string[]> {
  await bucket.put(key, BODY, OVERWRITE);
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
  try {
    const settings = await settingFaults(bucket, `${prefix}a`);
    for (const name of NAMES) {
      // A store may refuse the last, which the listing then shows.
      await bucket.put(prefix + name, BODY, OVERWRITE).catch((error) => name === "d/e" || Promise.reject(error));
    }
    return [...settings, ...(await listingFaults(bucket, prefix)), ...lacking.map(([, fault]) => fault)];
  } finally {
    await bucket.delete(["a", ...NAMES].map((name) => prefix + name).reverse()).catch(() => {});
  }
}
