import { startStep } from "../../bucket/budget.ts";
import { finishDeleting } from "../deletion/deletion.ts";
import { putOffPurge } from "../deletion/lease.ts";
import type { SessionFolder } from "../folder.ts";
import { sessionDeleting } from "./activate.ts";
import type { RecordState } from "./record.ts";
import { isForking, readRecord, sessionForking } from "./record.ts";

/** The record, once no delete is under way. One whose lease has run out is finished here. */
export async function admit(session: SessionFolder): Promise<RecordState> {
  let seen = await putOffPurge(session, await readRecord(session));
  if (isForking(seen, session.runtime.clock.now())) throw sessionForking();
  if (seen.record?.status === "deleting" && (await finishDeleting(startStep(session), seen)))
    seen = await readRecord(session);
  // safeguard: kept-out
  if (seen.record?.status === "deleting") throw sessionDeleting();
  return seen;
}
