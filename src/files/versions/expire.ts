import { CREATE } from "../../bucket/bucket.ts";
import type { Budget } from "../../bucket/budget.ts";
import { listPages } from "../../bucket/listing.ts";
import type { Folder } from "../../bucket/scope.ts";
import { TRUST_MS } from "../../layout/times.ts";
import { CONTENTS, expiredKey, NOTES, type Note, parseVersionKey } from "../../layout/version-keys.ts";
import { inParallel } from "../parallel.ts";
import { eraseNotes } from "./erase.ts";
import { notesIn } from "./notes.ts";

/** From now on these labels are refused. `labels` are digests. */
export async function markExpired({ bucket }: Folder, labels: readonly string[]): Promise<void> {
  await inParallel(labels, (label) => bucket.put(expiredKey(label), new Uint8Array(), CREATE));
}

const idOf = ({ time, nonce }: Note): string => `${time}.${nonce}`;

/** Erases the versions that are older than `versionSeconds`, and contents whose note a crash never wrote. */
export async function sweepVersions(
  folder: Folder & { budget?: Budget },
  dryRun: boolean,
): Promise<{ expiredVersions: number; orphans: number }> {
  const { bucket, runtime, budget } = folder;
  const now = runtime.clock.now();
  const isExpired = ({ time }: Note): boolean => now - Math.floor(time / 1000) >= runtime.limits.versionSeconds * 1000;
  const noted = new Set<string>();
  const counts = { expiredVersions: 0, orphans: 0 };
  for await (const { objects } of listPages(bucket, { prefix: NOTES })) {
    const notes = notesIn(objects);
    for (const note of notes) noted.add(idOf(note));
    const expired = notes.filter(isExpired);
    const labels = [...new Set(expired.map(({ label }) => label))];
    const affordable = dryRun ? labels : labels.slice(0, budget?.affords(2));
    const going = expired.filter(({ label }) => affordable.includes(label));
    counts.expiredVersions += going.length;
    if (dryRun) continue;
    // safeguard: marked-before-expiry
    await markExpired(folder, affordable);
    await eraseNotes(bucket, going);
    if (going.length < expired.length) return counts;
  }
  for await (const { objects } of listPages(bucket, { prefix: CONTENTS })) {
    const orphans = objects.filter(({ key, modifiedAt }) => {
      const note = parseVersionKey(key);
      // safeguard: sweep-unnoted
      return note && !noted.has(idOf(note)) && now - modifiedAt > TRUST_MS;
    });
    counts.orphans += orphans.length;
    if (!dryRun) await bucket.delete(orphans.map(({ key }) => key));
  }
  return counts;
}
