import type { Fence } from "../../bucket/scope.ts";
import { HaversackError, hasCode, messageOf } from "../../contract/errors.ts";
import type { SessionFolder } from "../folder.ts";
import { activateSession, isActivationDue } from "./activate.ts";
import { admit } from "./admit.ts";
import { cachedRecord, type RecordState, readRecord, type SessionIds } from "./record.ts";

/** By now the write itself may be in the bucket, so an outage no longer means that nothing happened. */
function unconfirmed(cause: unknown): never {
  if (!hasCode(cause, "unavailable")) throw cause;
  const message = `The write may be stored, but the session's record could not be checked: ${messageOf(cause)}`;
  throw new HaversackError("outcome_unknown", message, {}, { cause });
}

export function sessionFence(session: SessionFolder, ids: SessionIds): Fence {
  const isDue = (seen: RecordState): boolean => isActivationDue(seen, session.runtime.clock.now());

  async function confirm(entered: RecordState, recheck: boolean, landed?: Promise<boolean>): Promise<void> {
    const activate = (seen: RecordState): Promise<RecordState> =>
      activateSession(session, { ids, entered, seen, landed });
    // Winning a write of the record proves as much as a read would. Otherwise the catalog key is looked for beside
    // the read, so that an unchanged record costs no second wave.
    const [seen] = recheck && !isDue(entered) ? await Promise.all([readRecord(session), activate(entered)]) : [entered];
    await activate(seen);
  }

  return {
    async prepare() {
      // A write of the record is due, and would lose if another replica has written it since it was cached.
      if (isDue(cachedRecord(session) ?? {})) await readRecord(session).catch(() => {});
    },

    async write(read, decide, warm) {
      const cached = warm ? cachedRecord(session) : undefined;
      const [entered, found] = await Promise.all([
        cached?.record?.status === "active" ? cached : admit(session),
        read(),
      ]);
      const step = await decide(found);
      if ("answer" in step) return step.answer;
      const sent = step.send();
      const landed = sent.then((result) => step.landed?.(result) ?? true).catch(() => false);
      const confirmed =
        step.recheck === "afterwards"
          ? landed.then((stored) => (stored ? confirm(entered, true) : undefined))
          : confirm(entered, step.recheck === "alongside", step.landed && landed);
      return (await Promise.all([sent, confirmed.catch(unconfirmed)]))[0];
    },
  };
}
