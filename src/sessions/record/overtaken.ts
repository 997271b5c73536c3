import { startStep } from "../../bucket/budget.ts";
import { HaversackError } from "../../contract/errors.ts";
import { RETRY_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { finishDeleting } from "../deletion/deletion.ts";
import { hasStrays } from "../deletion/strays.ts";
import type { SessionFolder } from "../folder.ts";
import { sessionDeleting } from "./activate.ts";
import { readRecord, wasDeleted } from "./record.ts";

/**
 * Takes back a write that has landed, but that a delete overtook and may have missed. Throws `session_deleting` if the
 * id's next session cannot get it, and `outcome_unknown` if that session has begun and may have seen it.
 */
export function takeBack(session: SessionFolder, undo: () => Promise<void> | undefined): Promise<never> {
  async function attempt(): Promise<TryAgain> {
    const seen = await readRecord(session);
    const { record } = seen;
    if (record?.status === "deleting" && !record.fork) return new TryAgain(sessionDeleting());
    if (!wasDeleted(record)) {
      // safeguard: undo-write
      await undo();
      throw new HaversackError(
        "outcome_unknown",
        "The session was deleted during the write, and its id is in use again.",
      );
    }
    // safeguard: take-back
    if ((await hasStrays(session, seen)) && (await finishDeleting(startStep(session), seen)) === undefined) {
      return attempt();
    }
    throw new HaversackError("session_deleting", "The session was deleted during the write, which went with it.");
  }
  return retry<never>(session.runtime.clock, attempt, RETRY_MS);
}
