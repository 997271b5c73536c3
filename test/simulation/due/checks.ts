import assert from "node:assert";
import { listAll } from "../../../src/bucket/listing.ts";
import { DEADLINES, parseDueKey } from "../../../src/layout/due-keys.ts";
import { SETTLE_MS } from "../../../src/layout/times.ts";
import { nameOf, tableOf } from "../../../src/operations/usage/ledger.ts";
import { sessionPrefix, USER } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { WORKSPACE } from "./calls.ts";

const TENANT = "tenants/t/";
const UNITS = [WORKSPACE, ...["a", "b", "c"].map(sessionPrefix)];

function stored({ witness }: World, key: string) {
  const line = witness.current.get(key)?.lines[0];
  return line && JSON.parse(line);
}

const recordOf = (world: World, unit: string) => stored(world, `${unit}session.json`);

/**
 * The units that the due list alone must keep right. A write that got no answer may have stored something and no mark,
 * which only the audit finds. A later write puts that right if it needs a mark of its own, or if no fault meets its
 * look for the missing one.
 */
export function markedUnits({ operations }: World) {
  const writes = operations.filter(({ kind }) => kind !== "sweep" && kind !== "measure");
  return UNITS.filter((unit) => {
    const own = writes
      .filter(({ target }) => target === unit)
      .map(({ kind, attempts: [attempt] }) => ({ kind, ...attempt }));
    // A delete is marked before it changes anything.
    const lost = own.findLast(({ kind, outcome }) => outcome !== "ok" && kind !== "delete");
    const lastFailure = Math.max(...own.filter(({ outcome }) => outcome !== "ok").map(({ began }) => began));
    const repairs = ({ kind, outcome, began }) =>
      outcome === "ok" &&
      !["delete", "remove", "fork"].includes(kind) &&
      began > lastFailure + (kind === "repeat" ? 0 : SETTLE_MS);
    return !lost || own.some(repairs);
  });
}

/** The ledger says of each unit what the bucket holds, and its sums are those of its entries. */
export async function checkLedger(world: World, when: string, units = UNITS) {
  const entries = stored(world, tableOf(TENANT, USER))?.entries ?? {};
  for (const unit of units) {
    const record = recordOf(world, unit);
    const objects = record?.status === "deleted" && record.wipes ? [] : await listAll(world.bucket, unit);
    const bytes = objects.reduce((sum, { size }) => sum + size, 0);
    const entry = entries[nameOf(unit)] ?? { bytes: 0, objects: 0 };
    assert.deepEqual([entry.bytes, entry.objects], [bytes, objects.length], `${when}, the ledger is wrong on ${unit}`);
  }
  const sum = Object.values(entries).reduce((total: number, { bytes }) => total + bytes, 0);
  const total = stored(world, tableOf(TENANT))?.entries[nameOf(USER)]?.bytes ?? 0;
  assert.equal(total, sum, `${when}, the tenant's total is not the sum of its sessions.`);
}

/** Nothing is left whose time has come. */
export function checkNothingOverdue(world: World, when: string, units: readonly string[], isLate: boolean) {
  for (const unit of units) {
    const record = recordOf(world, unit);
    assert(!(record?.expiresAt < world.time.now - 60_000), `${when}, ${unit} has not expired.`);
    assert(record?.status !== "deleting", `${when}, ${unit} is still being deleted.`);
    if (!isLate) continue;
    assert(record?.status !== "deleted", `${when}, ${unit} still has tombstones.`);
    const upload = [...world.witness.current.keys()].find((key) => key.startsWith(`${unit}uploads/`));
    assert(!upload, `${when}, ${upload} is still there.`);
    assert(!stored(world, `${unit}history/main/head.jsonl`)?.branches, `${when}, ${unit} still has a branch.`);
  }
}

/** All that is left in the due list is one deadline for each session that has yet to expire. */
export function checkDueList(world: World, when: string) {
  const left = [...world.witness.current.keys()].flatMap((key) => parseDueKey(key) ?? []);
  const expiring = UNITS.filter((unit) => recordOf(world, unit)?.expiresAt);
  assert.deepEqual(
    left.map(({ list, unit, time }) => `${list}${time}/${unit}`).sort(),
    expiring.map((unit) => `${DEADLINES}${recordOf(world, unit).expiresAt}/${unit}`).sort(),
    `${when}, the due list holds ${left.map(({ list, unit }) => list + unit).join(", ") || "nothing"}.`,
  );
}
