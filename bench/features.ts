import type { Scenario } from "./runner.ts";
import * as folders from "./scenarios/folders.ts";
import * as threads from "./scenarios/threads.ts";
import * as versions from "./scenarios/versions.ts";

/** What is built on the storage calls, for this many files or threads, and ten times as many messages. */
export function featuresAt(count: number): Record<string, Scenario> {
  const length = count * 10;
  const messages = `${length.toLocaleString("en")} messages`;
  return {
    [`Tracked delete among ${count} files`]: versions.trackedDelete(count),
    [`Diffs of ${count} files`]: versions.diffs(count),
    [`Undo ${count} files`]: versions.undo(count),
    [`List ${count} versions`]: versions.earlier(count),
    [`Last page of ${messages}`]: threads.lastPage(length),
    [`Regenerate at ${messages}`]: threads.regenerate(length),
    [`Switch branch at ${messages}`]: threads.switchBranch(length),
    [`Rewind at ${messages}`]: threads.rewind(length),
    [`Share ${messages}`]: threads.share(length),
    [`Share and read ${messages}`]: threads.visitShare(length),
    [`Attach ${count / 10} MB`]: threads.attach(count * 100_000),
    [`Pin one of ${count} threads`]: threads.pin(count),
    [`Pinned among ${count} threads`]: threads.pinned(count),
    [`Search ${count} threads`]: threads.search(count),
    [`Shell: grep ${count} files`]: folders.grep(count),
    [`Shell: sed -i ${count} files`]: folders.sed(count),
    [`Push ${count} files`]: folders.push(count),
    [`Pull ${count} files`]: folders.pull(count),
    [`Back up ${count} files and ${messages}`]: folders.backup(count, "backup"),
    [`Verify ${count} files and ${messages}`]: folders.backup(count, "verify"),
    [`Restore ${count} files and ${messages}`]: folders.backup(count, "restore"),
  };
}
