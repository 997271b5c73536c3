import { listPages } from "../bucket/listing.ts";
import { readAdmitted, unfenced } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import type { AppendOptions, Commit } from "../contract/history.ts";
import { type Chunk, parseChunkKey, stagedPrefix } from "../layout/keys.ts";
import { STAGING_MS } from "../layout/times.ts";
import { EMPTY_COMMIT, identify, NO_CHANGE, requireVersion } from "../log/commit/log-write.ts";
import { submit } from "../log/commit/submit.ts";
import { writeToLog } from "../log/commit/write.ts";
import { logBusy, type NamedLog } from "../log/folder.ts";
import { parseBlock } from "../log/format/block.ts";
import { deleteChunks, nameChunk, writeChunk } from "../log/format/chunk.ts";
import { cut } from "../log/format/chunk-sizes.ts";
import { chunkKeysOf, chunksOf, type Head, isLive } from "../log/format/head.ts";
import { readRing } from "../log/ring.ts";
import { retry, TryAgain } from "../wire/retry.ts";

/** A ticket is the keys of its part's chunks. */
function chunksIn(tickets: readonly string[]): Chunk[] {
  const keys = tickets.flatMap((ticket) => ticket.split(" "));
  const chunks = keys.flatMap((key) => parseChunkKey(key) ?? []).filter(({ commit }) => commit === undefined);
  if (chunks.length === new Set(keys).size && chunks.length === keys.length) return chunks;
  throw new HaversackError("invalid_request", "A ticket is repeated, or is not one that staging gave out.");
}

function liveHead(log: NamedLog): Promise<Head> {
  return retry(log.runtime.clock, async () => {
    const { head } = await readAdmitted(log.fence, () => readRing(log));
    if (isLive(head)) return head;
    await submit(log, { plan: (next) => (next.commit === 0 ? EMPTY_COMMIT : NO_CHANGE) });
    return new TryAgain(logBusy(), "at once");
  });
}

export async function stage(log: NamedLog, entries: readonly string[]): Promise<string> {
  const block = parseBlock(entries, log.runtime.limits);
  if (block.count === 0) throw new HaversackError("invalid_request", "A staged part needs at least one entry.");
  const purpose = { ...(await liveHead(log)), commit: undefined };
  const keys = cut(block, false).map(async (piece) => {
    const chunk = nameChunk(log, purpose, piece);
    await writeChunk(log, chunk, piece);
    return chunk.key;
  });
  return (await Promise.all(keys)).join(" ");
}

/** The keys of the staged chunks that a commit on `head` may still add. */
async function available(log: NamedLog, head: Head): Promise<Set<string>> {
  const keys = new Set<string>();
  for await (const page of listPages(log.bucket, { prefix: stagedPrefix(head.incarnation, head.generation) })) {
    for (const { key, modifiedAt } of page.objects)
      if (log.runtime.clock.now() - modifiedAt < STAGING_MS) keys.add(key);
  }
  for (const { key } of chunksOf(head)) keys.delete(key);
  return keys;
}

export async function commitStaged(
  log: NamedLog,
  tickets: readonly string[],
  entries: readonly string[],
  options: AppendOptions = {},
): Promise<Commit> {
  const chunks = chunksIn(tickets);
  const block = parseBlock(entries, log.runtime.limits);
  // By content and not by name, so that the same import run again is recognised.
  const contents = chunks.map((chunk) => [chunk.size, chunk.checksum]);
  const commit = await writeToLog(log, {
    identity: identify(log.runtime.clock, options, ["import", contents], block),
    async plan(head) {
      requireVersion(head, options.ifVersion);
      const keys = await available(log, head);
      if (!chunks.every((chunk) => keys.has(chunk.key))) {
        throw new HaversackError(
          "history_changed",
          "The log was spliced or deleted during the import, or its parts are used up or too old. Import again.",
        );
      }
      if (chunks.length + block.count === 0) return NO_CHANGE;
      return { replacements: [{ from: head.count, remove: 0, insert: [...chunks, block] }] };
    },
  });
  // A repeat is answered from its receipt, and its own parts go unused.
  if (options.idempotencyKey !== undefined) log.runtime.defer(deleteUnused(log, chunks));
  return commit;
}

async function deleteUnused(log: NamedLog, chunks: readonly Chunk[]): Promise<void> {
  const named = chunkKeysOf((await readRing(log)).head);
  const unused = chunks.filter((chunk) => !named.has(chunk.key));
  await deleteChunks(log, unused);
}

export async function discardStaged(log: NamedLog, tickets: readonly string[]): Promise<void> {
  const chunks = chunksIn(tickets);
  // A commit of these parts that failed may still land. Once another has taken its place, it cannot.
  // safeguard: discard-fences
  if (chunks.length) await submit(unfenced(log), { plan: (head) => (head.commit > 0 ? EMPTY_COMMIT : NO_CHANGE) });
  await deleteUnused(log, chunks);
}
