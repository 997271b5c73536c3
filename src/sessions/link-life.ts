import { HaversackError } from "../contract/errors.ts";
import type { FollowEvent, RawLog } from "../contract/history.ts";
import type { SessionSeen } from "../contract/links.ts";
import { ACTIVITY_LAG_MS } from "../layout/times.ts";
import { parseVersion } from "../log/format/version.ts";
import type { SessionFolder } from "./folder.ts";
import { cachedRecord, lifeOf, type RecordState, readRecord } from "./record/record.ts";

/** What a link for reading notes of its session. It writes nothing, since a token that only reads may ask. */
export async function seeSession(session: SessionFolder): Promise<SessionSeen> {
  const now = Math.floor(session.runtime.clock.now());
  const { record: known, seenAt = 0 } = cachedRecord(session) ?? {};
  if (known?.status === "active" && now - seenAt < ACTIVITY_LAG_MS)
    return { life: lifeOf(known), unseen: [Math.floor(seenAt), now] };
  const { record } = await readRecord(session);
  return record?.status === "active" ? { life: lifeOf(record) } : { wipes: record?.wipes ?? 0 };
}

/** Throws unless the record is that of the session which the link was signed for. */
function requireLife({ record }: RecordState, { life, unseen, wipes = 0 }: SessionSeen): void {
  if (record?.status === "active") {
    // Another replica may have begun the session anew since the signer last saw it.
    const wasMissed = unseen && unseen[0] <= record.createdAt && record.createdAt < unseen[1];
    if (life === undefined ? record.wipes <= wipes : life === lifeOf(record) || wasMissed) return;
  } else if (life === undefined) return;
  throw new HaversackError("invalid_link", "This link ended when its session was deleted.");
}

/** Throws unless what has just been read belongs to the link's session. No life returns, so one look afterwards tells. */
export async function confirmLife(session: SessionFolder, seen: SessionSeen): Promise<void> {
  requireLife(await readRecord(session), seen);
}

/** The log, whose `follow` ends with the link's session. Throws if that has ended already. */
export async function followedInLife(session: SessionFolder, signed: SessionSeen, log: RawLog): Promise<RawLog> {
  let seen = signed;
  async function check(): Promise<void> {
    const state = await readRecord(session);
    requireLife(state, seen);
    if (state.record?.status === "active") seen = { life: lifeOf(state.record) };
  }
  await check();
  return {
    ...log,
    async *follow(options): AsyncGenerator<FollowEvent<string>> {
      let checked = "";
      for await (const event of log.follow(options)) {
        // A later session's log has another incarnation. That a log is empty now tells nothing of one.
        const { incarnation, count } = parseVersion(event.cursor);
        if (count > 0 && incarnation !== checked) {
          await check();
          checked = incarnation;
        }
        yield event;
      }
    },
  };
}
