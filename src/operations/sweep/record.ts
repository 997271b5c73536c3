import type { Folder } from "../../bucket/scope.ts";
import { inParallel } from "../../files/parallel.ts";
import { CHANGED, type Due, dueKey, dueTime, ownersOf } from "../../layout/due-keys.ts";
import { MARK_COVERS_MS, SETTLE_MS, TRUST_MS } from "../../layout/times.ts";
import { deadlineOf, putDue } from "../../sessions/due/mark.ts";
import { nameOf, type TenantChanges, writeLedger } from "../usage/ledger.ts";
import type { Entry } from "../usage/page.ts";
import type { Change } from "../usage/table.ts";
import { NEVER } from "./dates.ts";
import type { DueKey } from "./due-list.ts";
import { noteProblem, type Sweeping, type Visit } from "./report.ts";

/** A deadline that a crash keeps from being removed is removed by one of the next visits. */
const EARLIER_KEPT = 2;

/** A user with fewer sessions is searched without an index for less than its upkeep costs. */
const INDEXED_FROM = 24;

/** A visit, and the keys that called for it. One of the audit has none. */
export interface Served {
  visit: Visit;
  calls: readonly DueKey[];
}

/** What the ledger holds for a visited unit, and which deadlines that has displaced. */
interface Entered {
  entry?: Entry;
  displaced: Set<string>;
  /** The deadline that this visit proposed. */
  proposed?: string;
}

const timeOf = (deadline: string | undefined): number => (deadline ? Number.parseInt(deadline, 10) : NEVER);

const deadlineAt = (unit: string, deadline: string): Due =>
  deadlineOf({ unit, nonce: deadline.split(".")[1] ?? "" }, timeOf(deadline));

function changeFor({ runtime: { clock } }: Folder, { visit, calls }: Served, entered: Entered): Change {
  const { bytes, objects, began, seenAt } = visit;
  // What is overdue and could not be done is tried again soon: at once, if the visit began long ago and was paused.
  const date = visit.next > seenAt ? visit.next : Math.max(visit.next, began + MARK_COVERS_MS);
  const next = date === NEVER ? NEVER : dueTime(date);
  if (next !== NEVER) entered.proposed = `${next}.${clock.nonce().slice(0, 8)}`;

  function changed(old: Entry | undefined): Entry | undefined {
    // safeguard: later-measure
    if (old && old.at > began) return old;
    const deadline = timeOf(old?.deadline) === next ? old?.deadline : entered.proposed;
    const isSame = (old?.bytes ?? 0) === bytes && (old?.objects ?? 0) === objects && old?.deadline === deadline;
    // A visit that removes marks must also outdate every earlier measurement that is still on its way.
    if (isSame && calls.length === 0) return old;
    const earlier = [...new Set([old?.deadline ?? [], old?.earlier ?? []].flat())].filter((each) => each !== deadline);
    for (const each of earlier) entered.displaced.add(each);
    return {
      bytes,
      objects,
      at: began,
      deadline,
      earlier: earlier.length ? earlier.slice(0, EARLIER_KEPT) : undefined,
    };
  }
  return (old) => {
    entered.displaced.clear();
    entered.entry = changed(old);
    for (const each of entered.entry?.earlier ?? []) entered.displaced.add(each);
    return entered.entry;
  };
}

/** The marks that must come back, since writes that they stand for may have landed after the visit began. */
function followUps({ visit: { began }, calls }: Served): Due[] {
  const newest = Math.max(...calls.map(({ writtenAt = 0 }) => writtenAt));
  // safeguard: mark-settles
  const open = calls.filter(({ writtenAt }) => writtenAt !== undefined && writtenAt + SETTLE_MS > began);
  const last = open.find(({ writtenAt }) => writtenAt === newest);
  const kept = open.filter((mark) => mark === last || mark.expiry !== undefined);
  return kept.map((mark) => ({ ...mark, list: CHANGED, time: began + MARK_COVERS_MS }));
}

/** Writes the keys that lead to a unit's next visit, and returns those that can then go. */
async function reschedule(root: Folder, served: Served, { entry, displaced, proposed }: Entered): Promise<string[]> {
  const { unit } = served.visit;
  const deadline = entry?.deadline === undefined ? undefined : deadlineAt(unit, entry.deadline);
  const wanted = followUps(served);
  const kept = new Set([...wanted, ...(deadline ? [deadline] : [])].map(dueKey));
  // The visit that put it in the ledger may have died before writing it.
  // safeguard: deadline-ensured
  if (deadline && (entry?.deadline === proposed || !(await root.bucket.head(dueKey(deadline))))) wanted.push(deadline);
  await Promise.all(wanted.map((due) => putDue(root, due)));
  // safeguard: provisional-removed
  const provisional = served.calls.flatMap((mark) => (mark.expiry ? [deadlineOf(mark, mark.expiry)] : []));
  // safeguard: displaced-removed
  const outdated = Array.from(displaced, (each) => deadlineAt(unit, each));
  return [...provisional, ...outdated].map(dueKey).filter((key) => !kept.has(key));
}

async function recordTenant(root: Folder, tenant: string, all: readonly Served[], sweeping: Sweeping): Promise<void> {
  const changes: TenantChanges = new Map();
  const units = all.map((served) => ({ served, entered: { displaced: new Set() } as Entered }));
  for (const { served, entered } of units) {
    const owner = nameOf(ownersOf(served.visit.unit).owner);
    const own = changes.get(owner) ?? new Map();
    changes.set(owner, own.set(nameOf(served.visit.unit), changeFor(root, served, entered)));
  }
  const until = Math.min(...all.map(({ visit }) => visit.seenAt)) + TRUST_MS;
  const onDamage = (damage: unknown): void => noteProblem(sweeping, tenant, damage);
  const counts = await writeLedger({ root, until, onDamage }, tenant, changes);

  const outdated = await inParallel(units, ({ served, entered }) => reschedule(root, served, entered));
  await root.bucket.delete(outdated.flat());
  // Last, so that a step which dies anywhere above is repeated.
  const done = units.flatMap(({ served, entered: { entry } }) => {
    const current = entry?.deadline === undefined ? [] : [deadlineAt(served.visit.unit, entry.deadline)];
    const kept = new Set([...followUps(served), ...current].map(dueKey));
    return served.calls.map(({ key }) => key).filter((key) => !kept.has(key));
  });
  await root.bucket.delete(done);

  for (const served of all) {
    const { owner } = ownersOf(served.visit.unit);
    const isSettled = served.calls.some(({ writtenAt }) => writtenAt) && followUps(served).length === 0;
    if (isSettled && owner !== tenant && (counts.get(nameOf(owner)) ?? 0) >= INDEXED_FROM) sweeping.owners.add(owner);
  }
}

/**
 * Puts visits into the ledger, gives each unit its next date, and only then removes the keys that called for them.
 * Returns those that could not be recorded, and are still due.
 */
export async function recordVisits(root: Folder, all: readonly Served[], sweeping: Sweeping): Promise<Served[]> {
  if (sweeping.dryRun) return [];
  const tenants = new Map<string, Served[]>();
  for (const served of all) {
    const { tenant } = ownersOf(served.visit.unit);
    tenants.set(tenant, [...(tenants.get(tenant) ?? []), served]);
  }
  const failed = await inParallel([...tenants], ([tenant, own]) =>
    recordTenant(root, tenant, own, sweeping).then(
      () => [],
      (error: unknown) => {
        noteProblem(sweeping, tenant, error);
        return own;
      },
    ),
  );
  return failed.flat();
}
