import type { ObjectInfo } from "../bucket/bucket.ts";
import { type Step, shareOf } from "../bucket/budget.ts";
import type { Folder } from "../bucket/scope.ts";
import { HaversackError, hasCode } from "../contract/errors.ts";
import { parseKey, pastPrefix, type SessionAddress } from "../layout/keys.ts";
import { CALLS_PER_DELETE, deleteSession } from "../sessions/deletion/deletion.ts";
import { removable, removeObjects } from "../sessions/deletion/removal.ts";
import { markWorkspacesOf } from "../sessions/due/mark.ts";
import { sessionAt } from "../sessions/folder.ts";

const SESSIONS_AT_ONCE = 6;

/** The key to go on after, and what was said of the last session that was too new a format to delete. */
export const ERASURE_START = { after: "", refusal: "", pass: 1 };

/** The second pass finds what a fork carried to an id that the first had gone by. */
const PASSES = 2;

/**
 * One step of removing everything under `prefix` in a tenant; returns where to go on, if more is left. Sessions are
 * deleted as on request, so that no writer in flight can bring one back. Their tombstones go at the sweep.
 */
export async function eraseStep(
  tenant: Step<Folder>,
  prefix: string,
  { after, refusal, pass }: typeof ERASURE_START,
): Promise<typeof ERASURE_START | false> {
  const { budget } = tenant;
  const erase = (address: SessionAddress, among: number): Promise<boolean> =>
    deleteSession(sessionAt(shareOf(tenant, among), address)).catch((error: unknown) => {
      if (!hasCode(error, "unsupported_format")) throw error;
      refusal = error.message;
      return true;
    });

  while (!budget.isSpent) {
    const page = await tenant.bucket.list({ prefix, after: after || undefined });
    if (page.objects.length === 0 && page.next === undefined) {
      // safeguard: second-pass
      if (pass < PASSES) return eraseStep(tenant, prefix, { after: "", refusal, pass: pass + 1 });
      if (refusal) throw new HaversackError("unsupported_format", `Not every session could be erased. ${refusal}`);
      return false;
    }
    const sessions = new Map<string, SessionAddress>();
    const loose: ObjectInfo[] = [];
    const workspaces = new Set<string>();
    for (const object of page.objects) {
      const parsed = parseKey(tenant.prefix + object.key);
      // Each costs a call to mark. The next listing finds the rest.
      if (parsed.type === "shared workspace" && workspaces.add(parsed.prefix).size > budget.affords(1)) break;
      if (parsed.session) sessions.set(parsed.session.prefix, parsed.session);
      else loose.push(object);
    }
    await markWorkspacesOf(tenant, loose);
    await removeObjects(tenant, await removable(tenant, loose));
    // Nothing is passed until a listing shows it gone: an upload by link can land until its user's life has been removed.
    // safeguard: list-again
    if (loose.length) continue;

    for (const left = [...sessions.values()]; left.length && !budget.isSpent; ) {
      const wave = left.splice(0, Math.min(SESSIONS_AT_ONCE, budget.affords(CALLS_PER_DELETE)));
      const done = await Promise.all(wave.map((address) => erase(address, wave.length)));
      for (const [index, address] of wave.entries()) {
        // safeguard: erase-waits
        if (!done[index]) return { after, refusal, pass };
        after = pastPrefix(address.prefix.slice(tenant.prefix.length));
      }
    }
  }
  return { after, refusal, pass };
}
