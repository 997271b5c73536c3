import type { Fence } from "../../bucket/scope.ts";
import { HaversackError, hasCode, messageOf } from "../../contract/errors.ts";
import { finishDeleting } from "../deletion/deletion.ts";
import { putOffPurge } from "../deletion/lease.ts";
import type { SessionFolder } from "../folder.ts";
import { activateSession, isActivationDue, sessionDeleting } from "./activate.ts";
import { cachedRecord, type RecordState, readRecord, type SessionIds } from "./record.ts";

/** The record, once no delete is under way. One whose lease has run out is finished here. */
export async function admit(session: SessionFolder): Promise<RecordState> {
  let seen = await putOffPurge(session, await readRecord(session));
  if (seen.record?.status === "deleting" && (await finishDeleting(session, seen))) seen = await readRecord(session);
  if (seen.record?.status === "deleting") throw sessionDeleting();
  return seen;
}

/** By now the write itself may be in the bucket, so an outage no longer means that nothing happened. */
function unconfirmed(cause: unknown): never {
  if (!hasCode(cause, "unavailable")) throw cause;
  const message = `The write may be stored, but the session's record could not be checked: ${messageOf(cause)}`;
  throw new HaversackError("outcome_unknown", message, {}, { cause });
}

export function sessionFence(session: SessionFolder, ids: SessionIds): Fence {
  return {
    async prepare() {
      // A swap is due, and would lose if another replica has touched the record since it was cached.
      if (isActivationDue(cachedRecord(session) ?? {}, session.runtime.clock.now()))
        await readRecord(session).catch(() => {});
    },

    async enter(warm) {
      const cached = warm ? cachedRecord(session) : undefined;
      const entered = cached?.record?.status === "active" ? cached : await admit(session);
      let seen = entered;
      async function confirm(landed?: Promise<boolean>): Promise<void> {
        seen = await activateSession(session, { ids, entered, seen, landed }).catch(unconfirmed);
      }
      return {
        confirm,
        async recheck(landed) {
          // Winning a swap proves as much as a read would.
          if (!isActivationDue(seen, session.runtime.clock.now())) {
            // The catalog key is looked for meanwhile, so that an unchanged record costs no second wave.
            [seen] = await Promise.all([readRecord(session).catch(unconfirmed), confirm(landed)]);
          }
          await confirm(landed);
        },
      };
    },
  };
}
