import { counted } from "../bucket/wrappers/counted.ts";
import type { Progress } from "../contract/calls.ts";
import { deleteSession } from "../sessions/deletion/deletion.ts";
import { removeObjects } from "../sessions/deletion/removal.ts";
import { type Folder, pastPrefix, sessionFolder, subfolder, USERS } from "../sessions/folder.ts";

/** A step takes on no more work once it has made this many bucket calls. */
const STEP_CALLS = 300;
const SESSIONS_AT_ONCE = 6;

const SESSION_KEY = /^(users\/[^/]+\/)sessions\/([^/]+)\//;

/**
 * One step of removing everything below `prefix` in a tenant. Sessions are deleted as on request, so that no writer in
 * flight can bring one back; their content-free tombstones go at the sweep.
 */
export async function eraseStep(folder: Folder, prefix: string, cursor: string | undefined): Promise<Progress> {
  const { bucket, tally } = counted(folder.bucket);
  const tenant = { ...folder, bucket };
  let after = cursor;
  while (tally.requests < STEP_CALLS) {
    const page = await bucket.list({ prefix, after });
    const loose = page.objects.map(({ key }) => key).filter((key) => !SESSION_KEY.test(key));
    await removeObjects(bucket, loose);

    const matches = page.objects.map(({ key }) => SESSION_KEY.exec(key)).filter((match) => match !== null);
    const sessions = [
      ...new Map(matches.map(([whole, user = "", segment = ""]) => [whole, { whole, user, segment }])).values(),
    ];
    while (sessions.length && tally.requests < STEP_CALLS) {
      const wave = sessions.splice(0, SESSIONS_AT_ONCE);
      const done = await Promise.all(
        wave.map(({ user, segment }) => deleteSession(sessionFolder(subfolder(tenant, user), segment))),
      );
      if (done.includes(false)) return { cursor: after ?? USERS };
      after = pastPrefix(wave.at(-1)?.whole ?? "");
    }
    // What was loose is gone, so going on from the last session skips nothing.
    if (matches.length === 0 && loose.length === 0 && page.next === undefined) return {};
  }
  return { cursor: after ?? USERS };
}
