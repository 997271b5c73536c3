import { type ObjectInfo, OVERWRITE } from "../../bucket/bucket.ts";
import type { CacheSection } from "../../bucket/cache.ts";
import { atRoot, type Folder, subfolder } from "../../bucket/scope.ts";
import { afterAnswer, inParallel } from "../../files/parallel.ts";
import { unitOfKey } from "../../layout/backup-keys.ts";
import { CHANGED, DEADLINES, type Due, dueKey, dueTime } from "../../layout/due-keys.ts";
import { MARK_COVERS_MS } from "../../layout/times.ts";

// A mark asks the sweep to visit a session or a shared workspace. It stands for all writes of the next minute too,
// because the sweep keeps coming back until those must have landed. No key is written twice, so none is throttled.

export interface Mark {
  writtenAt: number;
  nonce: string;
}

/** Marks are filed under the start of such a span, so that those of one unit lie together and lead to one visit. */
const FILED_MS = 5 * 60_000;

const known = (unit: Folder): CacheSection<Mark> => unit.runtime.cache.section("mark");

/** The units whose last mark this instance failed to store. */
const failed = (unit: Folder): CacheSection<true> => unit.runtime.cache.section("failed mark");

const covers = ({ runtime }: Folder, mark: Mark | undefined): mark is Mark =>
  // safeguard: mark-ages
  mark !== undefined && Math.abs(runtime.clock.now() - mark.writtenAt) < MARK_COVERS_MS;

function keyOf({ prefix }: Folder, mark: Mark, expiry?: number): string {
  return dueKey({ ...mark, list: CHANGED, time: mark.writtenAt - (mark.writtenAt % FILED_MS), unit: prefix, expiry });
}

const newMark = ({ runtime: { clock } }: Folder): Mark => ({
  writtenAt: Math.floor(clock.now()),
  nonce: clock.nonce(),
});

export async function putDue({ root }: Folder, due: Due, body: Uint8Array = new Uint8Array()): Promise<void> {
  await root.put(dueKey(due), body, OVERWRITE);
}

async function putMark(unit: Folder, mark: Mark, expiry?: number): Promise<void> {
  const { identity } = unit.bucket;
  await unit.root.put(keyOf(unit, mark, expiry), new Uint8Array(), OVERWRITE).catch((error: unknown) => {
    failed(unit).set(identity, true);
    throw error;
  });
  failed(unit).delete(identity);
  known(unit).set(identity, mark);
}

/** The mark for a write that is about to be sent, and what makes sure that it is stored. */
export function planMark(unit: Folder): { mark: Mark; store(): Promise<void> } {
  const stored = known(unit).get(unit.bucket.identity);
  if (covers(unit, stored)) return { mark: stored, store: async () => {} };
  const mark = newMark(unit);
  return { mark, store: () => putMark(unit, mark) };
}

/** Costs nothing if this instance has marked the unit in the last minute. */
export const markChanged = (unit: Folder): Promise<void> => planMark(unit).store();

/** For a change that the very next step should see, even if it has just visited. */
export const markAfresh = (unit: Folder): Promise<void> => putMark(unit, newMark(unit));

/**
 * For a write that goes by a recent record, which names the mark of whoever wrote it. That writer may have died before
 * storing the mark. The look for it waits for `after`, and holds up no answer, so that it takes no connection from the write.
 */
export async function ensureMark(session: Folder, named: Mark | undefined, after: Promise<unknown>): Promise<void> {
  if (covers(session, known(session).get(session.bucket.identity))) return;
  if (!covers(session, named) || failed(session).get(session.bucket.identity)) return markAfresh(session);
  async function look(mark: Mark): Promise<void> {
    // safeguard: mark-ensured
    if (await session.root.head(keyOf(session, mark))) known(session).set(session.bucket.identity, mark);
    else await markAfresh(session);
  }
  session.runtime.defer(after.then(() => look(named)));
}

/** The deadline that the writer of a mark added. */
export const deadlineOf = ({ unit, nonce }: Pick<Due, "unit" | "nonce">, time: number): Due => ({
  list: DEADLINES,
  time,
  unit,
  nonce,
});

/** For a unit that has a mark, which leads to the same deadline, but may have to wait behind other marks. */
export function addDeadline(unit: Folder, time: number): void {
  const due = deadlineOf({ unit: unit.prefix, nonce: unit.runtime.clock.nonce() }, time);
  afterAnswer(unit.runtime, () => putDue(unit, due));
}

/**
 * Marks a session whose expiry is about to be set, and returns what then adds the deadline, so that the expiry does not
 * wait behind other marks. The mark names that deadline, and its visit replaces it with one that the ledger knows.
 */
export async function markExpiry(session: Folder, expiresAt: number): Promise<() => Promise<void>> {
  const mark = newMark(session);
  await putMark(session, mark, dueTime(expiresAt));
  // The mark leads to a deadline anyway.
  return () => putDue(session, deadlineOf({ ...mark, unit: session.prefix }, expiresAt)).catch(() => {});
}

/** Marks the shared workspaces that these objects of a folder lie in, before they are removed. */
export async function markWorkspacesOf(folder: Folder, objects: readonly ObjectInfo[]): Promise<void> {
  const units = new Set(objects.flatMap(({ key }) => unitOfKey(folder.prefix + key) ?? []));
  // safeguard: erasure-marked
  await inParallel([...units], (unit) => markAfresh(subfolder(atRoot(folder), unit)));
}
