import { startStep } from "../../bucket/budget.ts";
import type { Pin } from "../../contract/store.ts";
import { finishDeleting } from "../deletion/deletion.ts";
import { hasStrays } from "../deletion/strays.ts";
import type { SessionFolder } from "../folder.ts";
import { sessionDeleting } from "./activate.ts";
import { fillPin, fitsPin, sessionDeleted } from "./pin.ts";
import { isForking, type RecordState, readRecord, sessionForking } from "./record.ts";

async function readPinned(session: SessionFolder, pin: Pin | undefined): Promise<RecordState> {
  const seen = await readRecord(session);
  if (!fitsPin(seen, pin)) throw sessionDeleted();
  if (isForking(seen, session.runtime.clock.now())) throw sessionForking();
  fillPin(seen, pin);
  return seen;
}

/**
 * The record, once no delete is under way. One whose lease has run out is finished here, and one that a late write has
 * landed behind is done again, so that the id's next session starts empty.
 */
export async function admit(session: SessionFolder, pin?: Pin): Promise<RecordState> {
  let seen = await readPinned(session, pin);
  // safeguard: starts-empty
  if (seen.record?.status === "deleting" || (await hasStrays(session, seen))) {
    const wasUnderWay = seen.record?.status === "deleting";
    if ((await finishDeleting(startStep(session), seen)) || !wasUnderWay) seen = await readPinned(session, pin);
  }
  // safeguard: kept-out
  if (seen.record?.status === "deleting") throw sessionDeleting();
  return seen;
}
