import { hasCode } from "../contract/errors.ts";
import type { FollowEvent, FollowOptions } from "../contract/history.ts";
import type { LogFolder } from "../log/folder.ts";
import { entriesIn } from "../log/format/block.ts";
import { continues, parseVersion, type Version, versionOf } from "../log/format/version.ts";
import { readRing } from "../log/ring.ts";
import { readBlocks } from "./read.ts";

/** A bucket cannot notify, so a follower polls: quickly in a burst, within a second while active, slowly when idle. */
function pollInterval(quietFor: number): number {
  if (quietFor < 3_000) return 250;
  return quietFor < 60_000 ? 700 : 4_000;
}

export async function* follow(
  folder: LogFolder,
  { after, signal }: FollowOptions = {},
): AsyncGenerator<FollowEvent<string>> {
  const { clock } = folder.runtime;
  let place: Version | undefined = after === undefined ? undefined : parseVersion(after);
  let changedAt = clock.now();
  while (!signal?.aborted) {
    const { head } = await readRing(folder);
    const { incarnation, generation, count } = head;
    place ??= { incarnation, generation, count };
    if (versionOf(place) !== versionOf(head)) changedAt = clock.now();
    if (!continues(head, place)) {
      place = { incarnation, generation, count };
      yield { type: "reset", count, cursor: versionOf(place) };
    }
    try {
      for await (const block of readBlocks(folder, head, place.count, count)) {
        for (const [index, entry] of entriesIn(block).entries()) {
          if (signal?.aborted) return;
          const position = block.position + index;
          place = { incarnation, generation, count: position + 1 };
          yield { type: "entry", entry, position, cursor: versionOf(place) };
        }
      }
    } catch (error) {
      // The next poll sees the splice and reports it.
      if (!hasCode(error, "history_changed")) throw error;
    }
    await clock.sleep(pollInterval(clock.now() - changedAt), signal);
  }
}
