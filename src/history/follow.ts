import { hasCode } from "../contract/errors.ts";
import type { FollowEvent, FollowOptions } from "../contract/history.ts";
import type { LogFolder } from "../log/folder.ts";
import { entriesIn } from "../log/format/block.ts";
import type { Head } from "../log/format/head.ts";
import { type PlacedBlock, pieceSize, spansOf } from "../log/format/sequence.ts";
import { continues, parseVersion, type Version, versionOf } from "../log/format/version.ts";
import { readBlocks } from "./read.ts";
import { headsOf, loadOnce } from "./shared-poll.ts";

/** A follower reads ahead by little, because there may be hundreds, and each may be slow to take what was read. */
const AHEAD_BYTES = 1024 * 1024;

/** The entries of `head` from a position on. They end early if the server has no room for them now. */
async function* blocksFrom(folder: LogFolder, head: Head, from: number): AsyncGenerator<PlacedBlock> {
  const spans = spansOf(head.entries, from, head.count);
  while (spans[0]) {
    let bytes = 0;
    const full = spans.findIndex(({ piece }) => {
      bytes += pieceSize(piece);
      return bytes >= AHEAD_BYTES;
    });
    const first = spans[0].position;
    const round = spans.splice(0, full + 1 || spans.length);
    // For the entries as events, and as the bytes that are sent.
    const release = await folder.runtime.hold(2 * bytes).catch(() => undefined);
    if (!release) return;
    try {
      await Promise.all(round.map(({ piece }) => loadOnce(folder, piece)));
      yield* readBlocks(folder, head, first, spans[0]?.position ?? head.count);
    } finally {
      release();
    }
  }
}

export async function* follow(
  folder: LogFolder,
  { after, signal }: FollowOptions = {},
): AsyncGenerator<FollowEvent<string>> {
  let place: Version | undefined = after === undefined ? undefined : parseVersion(after);
  for await (const head of headsOf(folder, place === undefined, signal)) {
    const { incarnation, generation, count } = head;
    place ??= { incarnation, generation, count };
    if (!continues(head, place)) {
      place = { incarnation, generation, count };
      yield { type: "reset", count, cursor: versionOf(place) };
    }
    try {
      for await (const block of blocksFrom(folder, head, place.count)) {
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
  }
}
