import { HaversackError } from "../contract/errors.ts";
import type { OpenSession } from "./open-session.ts";
import { type ActiveRecord, lifeOf, readRecord } from "./record/record.ts";

/**
 * The record of a session that has been read, or an error if its life has ended. A delete swaps the record before it
 * removes anything, so no read before this one can have missed something because of it.
 */
export async function stillActive(session: OpenSession, life: string, use: "forked" | "zipped"): Promise<ActiveRecord> {
  const { record } = await readRecord(session);
  // safeguard: copy-same-life
  if (record?.status === "active" && lifeOf(record) === life) return record;
  throw new HaversackError("not_found", `The session "${session.ids.id}" was deleted while it was being ${use}.`);
}
