import { type ObjectInfo, OVERWRITE } from "../../bucket/bucket.ts";
import { listPages } from "../../bucket/listing.ts";
import type { Folder } from "../../bucket/scope.ts";
import { subfolder } from "../../bucket/scope.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import { isClaim } from "../../files/changes/claims.ts";
import { lookAtMoves, type MovesSeen, mayHaveMoved } from "../../files/changes/moves.ts";
import { inParallel } from "../../files/parallel.ts";
import { withHead } from "../../history/read.ts";
import { inventoryKey, roleOfKey } from "../../layout/backup-keys.ts";
import { ANCHOR, RECORD } from "../../layout/keys.ts";
import { SESSION_PARTS } from "../../layout/parts.ts";
import type { LogFolder } from "../../log/folder.ts";
import { loadChunk } from "../../log/format/chunk.ts";
import { chunksOf, isLive } from "../../log/format/head.ts";
import { encodeHead } from "../../log/format/manifest.ts";
import { stampOf } from "../../log/format/version.ts";
import { encodeRecord } from "../../sessions/record/format.ts";
import { type ActiveRecord, lifeOf, readRecord } from "../../sessions/record/record.ts";
import { digestOf } from "../../wire/digest.ts";
import { JSONL } from "../../wire/headers.ts";
import { type Inventory, readInventory, writeInventory } from "./inventory.ts";
import { checkedBody, lastingAttributes, type Source } from "./objects.ts";
import { type Fault, logsAmong, noting, sessionOf, type Unit } from "./walk.ts";

/** One run of a backup. */
export interface Copying {
  from: Source;
  to: Folder;
  faults: Fault[];
  onCopied(bytes: number): void;
  drop(keys: readonly string[]): Promise<void>;
}

/** How often a unit is listed while files vanish from under the copy, as one that is being moved does. */
const MOST_PASSES = 10;

/** The date counts too, since new metadata leaves the ETag as it was. */
const stampFor = ({ etag, modifiedAt }: ObjectInfo): string => `${etag}@${modifiedAt}`;

const digestOfListing = (objects: readonly ObjectInfo[]): string =>
  digestOf(objects.filter(({ key }) => roleOfKey(key) !== "passing").map((each) => [each.key, stampFor(each)]));

/** Copies an object, unless a run that was cut off has done so. */
export async function copyObject(
  job: Copying,
  listed: ObjectInfo,
  isHeld: boolean,
): Promise<"held" | "claim" | "gone"> {
  const [key, stamp] = [listed.key, stampFor(listed)];
  if (isHeld && (await job.to.bucket.head(key))?.metadata?.backup === stamp) return "held";
  const object = await job.from.bucket.get(key);
  if (!object) return "gone";
  const body = await checkedBody(job.from, object);
  // A claim that came after the listing may be that of a move.
  if (isClaim(object)) return object.etag === listed.etag ? "claim" : "gone";
  const { contentType, metadata } = lastingAttributes(object);
  await job.to.bucket.put(key, body, OVERWRITE, { contentType, metadata: { ...metadata, backup: stamp } });
  job.onCopied(object.size);
  return "held";
}

/** The session as of now; an empty life for a workspace, or for files that another tool has put there. */
async function stateOf(root: Folder, unit: string): Promise<{ life?: string; record?: ActiveRecord }> {
  const session = sessionOf(root, unit);
  const { record } = session ? await readRecord(session) : { record: undefined };
  if (record?.status === "active") return { life: lifeOf(record), record };
  return !record || (record.status === "deleted" && record.wipes === 0) ? { life: "" } : {};
}

/** Brings the backup of one session or shared workspace up to date. Nothing is dropped until all the rest is there. */
class UnitCopy {
  readonly #job: Copying;
  readonly #name: string;
  /** The keys that are in the backup, each with its stamp if that is known. */
  readonly #held: Map<string, string | undefined>;
  readonly #faults: Fault[] = [];

  constructor(job: Copying, { name, objects }: Unit, old: Inventory | undefined) {
    this.#job = job;
    this.#name = name;
    this.#held = new Map(objects.map(({ key }) => [key, old?.stamps[key.slice(name.length)]]));
  }

  /** Whether the backup holds anything of the unit afterwards. */
  async run(heldLife: string | undefined): Promise<boolean> {
    const { from, to } = this.#job;
    for (let pass = 0; pass < MOST_PASSES; pass++) {
      const { objects: listed, isPaged } = await this.#list();
      const { life, record } = await stateOf(from, this.#name);
      // Two sessions with one id must never mix.
      if (life === undefined || (heldLife && life !== heldLife)) await this.#keepOnly([]);
      if (life === undefined) return false;
      heldLife = life;
      this.#faults.length = 0;
      const logs = logsAmong(
        from,
        this.#name,
        listed.map(({ key }) => key),
      );
      const keys = (await inParallel(logs, (log) => this.#copyLog(log))).flat();
      // Listed again after the logs, so that each attachment which they name is there.
      const relisted = logs.length || isPaged ? await this.#listUnmoved(isPaged) : listed;
      const files = relisted && (await this.#copyFiles(relisted));
      if (!relisted || !files || (await stateOf(from, this.#name)).life !== life) continue;
      const owed = [...keys, ...files];
      if (record)
        owed.push(await this.#put(this.#name + RECORD, record.nonce, encodeRecord(record), "application/json"));
      const stamps = Object.fromEntries(owed.map((key) => [key.slice(this.#name.length), this.#held.get(key) ?? ""]));
      const digest = digestOfListing(listed);
      const listing = this.#faults.length === 0 && digest === digestOfListing(relisted) ? digest : undefined;
      if (owed.length) await writeInventory(to.bucket, this.#name, { life, listing, stamps });
      await this.#keepOnly(owed.length ? [...owed, inventoryKey(this.#name)] : []);
      this.#job.faults.push(...this.#faults);
      return owed.length > 0;
    }
    throw new HaversackError("contended", "Its files kept being moved or deleted. Run the backup again.");
  }

  async #list(): Promise<{ objects: ObjectInfo[]; isPaged: boolean }> {
    const pages: ObjectInfo[][] = [];
    for await (const { objects } of listPages(this.#job.from.bucket, { prefix: this.#name })) pages.push(objects);
    return { objects: pages.flat(), isPaged: pages.length > 1 };
  }

  /** A file that moves between two pages can be on neither. Undefined if that may have happened. */
  async #listUnmoved(expectsPages: boolean): Promise<ObjectInfo[] | undefined> {
    const prefixes = [this.#name, this.#name + SESSION_PARTS.notes];
    const look = (): Promise<MovesSeen[]> =>
      Promise.all(prefixes.map((prefix) => lookAtMoves(subfolder(this.#job.from, prefix))));
    const before = expectsPages ? await look() : undefined;
    const { objects, isPaged } = await this.#list();
    if (!isPaged) return objects;
    if (!before) return undefined;
    const after = await look();
    return before.some((seen, index) => mayHaveMoved(seen, after[index] ?? seen)) ? undefined : objects;
  }

  async #keepOnly(keys: readonly string[]): Promise<void> {
    const kept = new Set(keys);
    const others = [...this.#held.keys()].filter((key) => !kept.has(key));
    await this.#job.drop(others);
    for (const key of others) this.#held.delete(key);
  }

  async #put(key: string, stamp: string, bytes: Uint8Array, contentType: string): Promise<string> {
    if (this.#held.get(key) === stamp) return key;
    await this.#job.to.bucket.put(key, bytes, OVERWRITE, { contentType });
    this.#held.set(key, stamp);
    this.#job.onCopied(bytes.length);
    return key;
  }

  /** The chunks, and then the head as a ring of one slot, so that one PUT takes the copy from commit to commit. */
  async #copyLog(log: LogFolder): Promise<string[]> {
    const earlier = [...this.#held.keys()].filter((key) => key.startsWith(log.prefix));
    const copied = await withHead(log, async (head) => {
      if (!isLive(head)) return [];
      const keys: string[] = [];
      for (const chunk of chunksOf(head)) {
        const key = log.prefix + chunk.key;
        keys.push(this.#held.has(key) ? key : await this.#put(key, "", (await loadChunk(log, chunk)).bytes, JSONL));
      }
      const stamp = stampOf(head.incarnation, head.commit);
      return [...keys, await this.#put(log.prefix + ANCHOR, stamp, encodeHead({ ...head, slots: 1 }), JSONL)];
    }).catch(noting(this.#faults, log.prefix));
    // The copy of a log that is now damaged is just what a backup is for.
    return copied ?? (earlier.includes(log.prefix + ANCHOR) ? earlier : []);
  }

  /** Undefined if a listed file has gone, for it may have moved to a key that was not listed. */
  async #copyFiles(listed: readonly ObjectInfo[]): Promise<string[] | undefined> {
    const files = listed.filter(({ key }) => roleOfKey(key) === "plain");
    const outcomes = await inParallel(files, async (file) => {
      const isHeld = this.#held.has(file.key);
      if (this.#held.get(file.key) === stampFor(file)) return "held";
      const outcome = await copyObject(this.#job, file, isHeld).catch(noting(this.#faults, file.key));
      if (outcome === "held") this.#held.set(file.key, stampFor(file));
      return outcome ?? (isHeld ? "held" : "damaged");
    });
    if (outcomes.includes("gone")) return undefined;
    return files.filter((_, index) => outcomes[index] === "held").map(({ key }) => key);
  }
}

/** Whether the backup holds anything of the unit afterwards. One that has not changed costs one read of the backup. */
export async function copyUnit(job: Copying, live: Unit, held: Unit): Promise<boolean> {
  const reading = held.objects.length ? readInventory(job.to.bucket, held.name) : undefined;
  const old = await reading?.catch((error: unknown) => (hasCode(error, "damaged") ? undefined : Promise.reject(error)));
  const owed = Object.keys(old?.stamps ?? {});
  const present = new Set(held.objects.map(({ key }) => key));
  const isAsNoted = present.size === owed.length + 1 && owed.every((key) => present.has(held.name + key));
  if (isAsNoted && old?.listing === digestOfListing(live.objects)) return true;
  return new UnitCopy(job, held, old).run(old?.life);
}
