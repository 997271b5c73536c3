import * as z from "zod";
import { type Bucket, OVERWRITE } from "../../bucket/bucket.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import { HaversackError, unsupportedFormat } from "../../contract/errors.ts";
import { BACKUP_LABEL, inventoryKey } from "../../layout/backup-keys.ts";
import { damagedObject } from "./objects.ts";
import type { Fault } from "./walk.ts";

const FORMAT = 2;

const Label = z.object({
  /** The bucket's identity. */
  source: z.string(),
  tenant: z.string().optional(),
  user: z.string().optional(),
  startedAt: z.string(),
  /** How many sessions and shared workspaces it holds. Absent until a run has ended without a fault. */
  units: z.int().optional(),
});

/** What a backup is of. */
export type Label = z.output<typeof Label>;

const Inventory = z.object({
  /** Tells the session from a later one with its id. */
  life: z.string(),
  /** A digest of the listing that was copied, if all of it was. */
  listing: z.string().optional(),
  /** By each key, from the unit's prefix: which state of the original was copied. */
  stamps: z.record(z.string(), z.string()),
});

/** What a backup holds of a session or a shared workspace. It is written after all that it names. */
export type Inventory = z.output<typeof Inventory>;

async function read<T>(bucket: Bucket, key: string, shape: z.ZodType<T>): Promise<T | undefined> {
  const object = await bucket.get(key);
  if (!object) return undefined;
  const text = toText(await object.bytes());
  const format = Number(/^\{"format":(\d+)/.exec(text)?.[1]);
  if (format > FORMAT) throw unsupportedFormat(key, format, FORMAT);
  try {
    return shape.parse(JSON.parse(text));
  } catch {
    throw damagedObject(key, "is not what a backup wrote");
  }
}

async function write(bucket: Bucket, key: string, value: object): Promise<void> {
  const body = toBytes(JSON.stringify({ format: FORMAT, ...value }));
  await bucket.put(key, body, OVERWRITE, { contentType: "application/json" });
}

export const readLabel = (bucket: Bucket): Promise<Label | undefined> => read(bucket, BACKUP_LABEL, Label);
export const writeLabel = (bucket: Bucket, label: Label): Promise<void> => write(bucket, BACKUP_LABEL, label);

export async function requireLabel(bucket: Bucket): Promise<Label> {
  const label = await readLabel(bucket);
  if (label) return label;
  throw new HaversackError("misconfigured", `That is no backup: it has no ${BACKUP_LABEL}.`);
}

/** What is wrong with a backup as a whole. `found` counts its sessions and workspaces, if all were looked at. */
export function faultsOfLabel({ units }: Label, found?: number): Fault[] {
  const fault = (message: string): Fault[] => [{ key: BACKUP_LABEL, message }];
  if (units === undefined) return fault("The last backup did not end well, so parts may be missing or older.");
  if (found === undefined || found === units) return [];
  return fault(`The backup should hold ${units} sessions and workspaces, and holds ${found}.`);
}

export const readInventory = (bucket: Bucket, unit: string): Promise<Inventory | undefined> =>
  read(bucket, inventoryKey(unit), Inventory);

export const writeInventory = (bucket: Bucket, unit: string, inventory: Inventory): Promise<void> =>
  write(bucket, inventoryKey(unit), inventory);

/** The keys that belong to a unit of a backup. */
export async function keysOwed(bucket: Bucket, unit: string): Promise<string[]> {
  const inventory = await readInventory(bucket, unit);
  if (!inventory) throw damagedObject(inventoryKey(unit), "is missing, so this copy was never finished");
  return Object.keys(inventory.stamps).map((key) => unit + key);
}
