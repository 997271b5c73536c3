import { OVERWRITE } from "../../bucket/bucket.ts";
import { listAll } from "../../bucket/listing.ts";
import type { Folder } from "../../bucket/scope.ts";
import { parseId } from "../../contract/ids.ts";
import { inParallel } from "../../files/parallel.ts";
import { POLICIES, policyKey } from "../../layout/keys.ts";
import { segmentOf } from "../../layout/segment.ts";
import { restorePolicy } from "../policy/restore.ts";
import { decodePolicy } from "../policy/stored.ts";
import type { Copying } from "./copy-unit.ts";
import { type Fault, noting, type Selection } from "./walk.ts";

// A tenant's policy goes with the whole tenant, and not with one of its users. The due list and the usage ledger are
// never copied: a restore marks what it brings back, and the sweep measures that.

const segmentAt = (key: string): string => key.slice(POLICIES.length).replace(/\.json$/, "");

async function policyKeys({ bucket }: Folder, { tenant, user }: Selection): Promise<string[]> {
  if (user !== undefined) return [];
  const prefix = tenant === undefined ? POLICIES : policyKey(segmentOf(parseId(tenant, "tenant")));
  const keys = (await listAll(bucket, prefix)).map(({ key }) => key);
  return keys.filter((key) => (tenant === undefined ? key === policyKey(segmentAt(key)) : key === prefix));
}

/** Reads the selection's policies, and hands on those that are sound. Returns the keys of all. */
export async function readPolicies(
  from: Folder,
  selection: Selection,
  faults: Fault[],
  use?: (key: string, bytes: Uint8Array, nonce: string | undefined) => Promise<void>,
): Promise<string[]> {
  const keys = await policyKeys(from, selection);
  async function read(key: string): Promise<void> {
    const bytes = await (await from.bucket.get(key))?.bytes();
    if (!bytes) return;
    const { nonce } = decodePolicy(key, bytes);
    await use?.(key, bytes, nonce);
  }
  await inParallel(keys, (key) => read(key).catch(noting(faults, key)));
  return keys;
}

export async function copyPolicies({ from, to, faults, onCopied, drop }: Copying, selection: Selection): Promise<void> {
  const held = new Map<string, string | undefined>();
  const heldKeys = await readPolicies(to, selection, [], async (key, _, nonce) => void held.set(key, nonce));
  const live = await readPolicies(from, selection, faults, async (key, bytes, nonce) => {
    if (held.has(key) && held.get(key) === nonce) return;
    await to.bucket.put(key, bytes, OVERWRITE, { contentType: "application/json" });
    onCopied(bytes.length);
  });
  const kept = new Set(live);
  await drop(heldKeys.filter((key) => !kept.has(key)));
}

export async function restorePolicies(from: Folder, to: Folder, selection: Selection, faults: Fault[]): Promise<void> {
  await readPolicies(from, selection, faults, (key, bytes) => restorePolicy(to, segmentAt(key), bytes));
}
