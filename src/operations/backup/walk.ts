import type { Bucket, ObjectInfo } from "../../bucket/bucket.ts";
import { listPages, rankOf } from "../../bucket/listing.ts";
import { type Folder, type Scope, subfolder, unfenced } from "../../bucket/scope.ts";
import { HaversackError, hasCode, messageOf } from "../../contract/errors.ts";
import { parseId } from "../../contract/ids.ts";
import { inParallel } from "../../files/parallel.ts";
import { roleOfKey, unitOfKey } from "../../layout/backup-keys.ts";
import { logOfKey, parseKey, sessionPrefix, TENANTS, tenantPrefix, userPrefix } from "../../layout/keys.ts";
import { segmentOf } from "../../layout/segment.ts";
import { type LogFolder, logFolder } from "../../log/folder.ts";
import { type SessionFolder, sessionAt } from "../../sessions/folder.ts";

/** A part of a bucket. Each id needs the one before it. */
export interface Selection {
  tenant?: string;
  user?: string;
  session?: string;
}

export function prefixOf({ tenant, user, session }: Selection): string {
  if ((user !== undefined && tenant === undefined) || (session !== undefined && user === undefined))
    throw new HaversackError("misconfigured", "A session needs its user, and a user needs its tenant.");
  if (tenant === undefined) return TENANTS;
  const inUser = session === undefined ? "" : sessionPrefix(segmentOf(parseId(session, "session")));
  return (
    tenantPrefix(parseId(tenant, "tenant")) + (user === undefined ? "" : userPrefix(parseId(user, "user")) + inUser)
  );
}

/** What is copied as one: a session, a shared workspace, or a loose object that lies in neither. */
export interface Unit {
  /** The prefix, or a loose object's key. */
  name: string;
  isLoose: boolean;
  objects: ObjectInfo[];
}

/** The units under a prefix, in the order of their keys. */
export async function* unitsIn(bucket: Bucket, prefix: string, after?: string): AsyncGenerator<Unit> {
  let unit: Unit | undefined;
  for await (const { objects } of listPages(bucket, { prefix, after })) {
    for (const object of objects) {
      const owner = unitOfKey(object.key);
      if (!owner && roleOfKey(object.key) === "passing") continue;
      const name = owner ?? object.key;
      if (unit?.name !== name) {
        if (unit) yield unit;
        unit = { name, isLoose: !owner, objects: [] };
      }
      unit.objects.push(object);
    }
  }
  if (unit) yield unit;
}

/** Each unit that either side has, as both list it. */
export async function* inPairs(left: AsyncGenerator<Unit>, right: AsyncGenerator<Unit>): AsyncGenerator<[Unit, Unit]> {
  const next = async (side: AsyncGenerator<Unit>): Promise<Unit | undefined> => (await side.next()).value;
  let [one, other] = await Promise.all([next(left), next(right)]);
  for (;;) {
    const first = one && (!other || rankOf(one.name) <= rankOf(other.name)) ? one : other;
    if (!first) return;
    const here = (unit?: Unit): Unit => (unit?.name === first.name ? unit : { ...first, objects: [] });
    yield [here(one), here(other)];
    if (one?.name === first.name) one = await next(left);
    if (other?.name === first.name) other = await next(right);
  }
}

const UNITS_AT_ONCE = 6;

/** Works on a few items at a time, and tells `onWave` of the last item before which all are done. */
export async function inWaves<T>(
  items: AsyncIterable<T>,
  work: (item: T) => Promise<void>,
  onWave?: (last: T) => void,
): Promise<void> {
  const wave: T[] = [];
  for await (const item of items) {
    if (wave.push(item) < UNITS_AT_ONCE) continue;
    await inParallel(wave.splice(0), work);
    onWave?.(item);
  }
  await inParallel(wave, work);
}

/** Undefined for a unit that is no session. */
export function sessionOf(root: Folder, unit: string): (SessionFolder & Scope) | undefined {
  const { session } = parseKey(unit);
  return session && unfenced(sessionAt(root, session));
}

/** The logs that these keys of one session lie in. */
export function logsAmong(root: Folder, unit: string, keys: readonly string[]): LogFolder[] {
  const session = unfenced(subfolder(root, unit));
  const logs = new Map(keys.flatMap((key) => logOfKey(key) ?? []).map((log) => [log.prefix + log.folder, log]));
  return Array.from(logs.values(), ({ kind, folder }) => logFolder(session, kind, folder));
}

/** Something that is wrong with one object, session or workspace. */
export interface Fault {
  key: string;
  message: string;
}

/** Notes a failure that concerns one place only, so that the work can go on. Any other is thrown again. */
export const noting =
  (faults: Fault[], key: string) =>
  (error: unknown): undefined => {
    if (
      !hasCode(
        error,
        "damaged",
        "unsupported_format",
        "contended",
        "already_exists",
        "session_forking",
        "session_deleting",
      )
    )
      throw error;
    faults.push({ key, message: messageOf(error) });
  };
