import type { Step } from "../bucket/budget.ts";
import type { Folder } from "../bucket/scope.ts";
import { parseKey, pastPrefix, type SessionAddress } from "../layout/keys.ts";
import { deleteSession } from "../sessions/deletion/deletion.ts";
import { removeObjects } from "../sessions/deletion/removal.ts";
import { sessionAt } from "../sessions/folder.ts";

const SESSIONS_AT_ONCE = 6;

/** Each session of a wave takes on what the budget affords, so no wave begins after this many calls. */
const LAST_WAVE_CALLS = 300;

/**
 * One step of removing everything under `prefix` in a tenant; returns the key to go on after, if more is left. Sessions
 * are deleted as on request, so that no writer in flight can bring one back. Their tombstones go at the sweep.
 */
export async function eraseStep(
  tenant: Step<Folder>,
  prefix: string,
  after: string,
): Promise<{ after: string } | false> {
  const hasRoom = (): boolean => !tenant.budget.isSpent && tenant.budget.callsMade < LAST_WAVE_CALLS;
  while (hasRoom()) {
    const page = await tenant.bucket.list({ prefix, after: after || undefined });
    const sessions = new Map<string, SessionAddress>();
    const loose: string[] = [];
    for (const { key } of page.objects) {
      const { session } = parseKey(tenant.prefix + key);
      if (session) sessions.set(session.prefix, session);
      else loose.push(key);
    }
    await removeObjects(tenant, loose);

    for (const left = [...sessions.values()]; left.length && hasRoom(); ) {
      const wave = left.splice(0, SESSIONS_AT_ONCE);
      const done = await Promise.all(wave.map((address) => deleteSession(sessionAt(tenant, address))));
      if (done.includes(false)) return { after };
      after = pastPrefix(wave.at(-1)?.prefix.slice(tenant.prefix.length) ?? "");
    }
    // What was loose is gone, so going on from the last session skips nothing.
    if (page.objects.length === 0 && page.next === undefined) return false;
  }
  return { after };
}
