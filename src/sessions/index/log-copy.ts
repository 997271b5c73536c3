import { unfenced } from "../../bucket/scope.ts";
import { hasCode } from "../../contract/errors.ts";
import { MAIN_LOG } from "../../contract/history.ts";
import { readBlocks, withHead } from "../../history/read.ts";
import { type Readable, readableOf } from "../../history/text/readable.ts";
import { CLOCK_SKEW_MS, LANDING_LAG_MS } from "../../layout/times.ts";
import { type LogFolder, logFolder } from "../../log/folder.ts";
import { entriesIn } from "../../log/format/block.ts";
import { pieceSize, spansOf } from "../../log/format/sequence.ts";
import { versionOf } from "../../log/format/version.ts";
import type { SessionFolder } from "../folder.ts";
import { activateSession, isOvertaken } from "../record/activate.ts";
import { type RecordState, readRecord } from "../record/record.ts";
import { dropFromIndex } from "./drop.ts";
import { type IndexEntry, SHARD_LENGTH } from "./shards.ts";

/** A log with more would fill most of a shard by itself. It is searched where it lies. */
const MAX_BYTES = SHARD_LENGTH;
const MAX_ENTRIES = 20_000;

/** The only log whose text is indexed. */
export const mainLogOf = (session: SessionFolder): LogFolder => logFolder(unfenced(session), "history", MAIN_LOG);

/** Whether every write that lands from now on, by any replica's clock, must move a catalog key of this time. */
export const isSettled = (keyTime: number, now: number): boolean =>
  // safeguard: index-settled
  now - keyTime > LANDING_LAG_MS + CLOCK_SKEW_MS;

/** What the index keeps of a session's main log; nothing if it is too long. */
export function copyMainLog(session: SessionFolder): Promise<IndexEntry["log"]> {
  const log = mainLogOf(session);
  return withHead(log, async (head) => {
    const bytes = spansOf(head.entries).reduce((sum, { piece }) => sum + pieceSize(piece), 0);
    if (bytes > MAX_BYTES || head.count > MAX_ENTRIES) return undefined;
    const entries: Readable[] = [];
    // Copies, because a slice would keep its whole block in memory.
    for await (const block of readBlocks(log, head, 0, head.count))
      entries.push(...structuredClone(entriesIn(block).map(readableOf)));
    return { version: versionOf(head), entries };
  });
}

/**
 * A delete that has begun may have failed before it took the session's keys. Only those that its record names go here:
 * without the delete's lease, the search in `removeCatalogKeys` could take a key of the id's next session.
 */
async function unlistDeleting({ catalog }: SessionFolder, { record }: RecordState): Promise<void> {
  if (record?.status === "deleting" && record.catalog.length) await catalog.delete(record.catalog);
}

/** Ends the validity of a session's copies without counting as activity: it gets a new key in the place of its old one. */
export async function renewKey(session: SessionFolder): Promise<void> {
  const entered = await readRecord(session);
  if (entered.record?.status !== "active") return unlistDeleting(session, entered);
  await activateSession(session, { ids: { id: entered.record.id }, entered, touch: false }).catch(
    async (error: unknown) => {
      const now = hasCode(error, "session_deleting", "outcome_unknown") ? await readRecord(session) : undefined;
      if (!now || !isOvertaken(entered, now)) throw error;
      await unlistDeleting(session, now);
    },
  );
}

/** A session's `dropCopies`. An erasure is a write, so it has already moved any key that a copy was made under. */
export async function dropLogCopies(session: SessionFolder, log: string, after: "erasure" | "delete"): Promise<void> {
  if (log !== mainLogOf(session).withinSession) return;
  // safeguard: index-rekeyed
  if (after === "delete") await renewKey(session);
  await dropFromIndex(session, "text");
}
