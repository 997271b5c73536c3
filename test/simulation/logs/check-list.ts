import assert from "node:assert";
import { type Attempt, acknowledged, describe } from "../rig/operation.ts";
import { covers, overlaps } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { isGone, type SessionPast } from "./session-past.ts";

/** A session that is touched between two pages moves to the front, where the caller has already been. */
function movedDuring({ witness }: World, { session, records }: SessionPast, list: Attempt) {
  const keys = witness.objects.filter(({ key }) => key.includes("/recent/") && key.endsWith(`.${session}`));
  return list.value.pages > 1 && [...records, ...keys].some(({ from }) => covers(list, from));
}

/** What is wrong with this listing, as far as one session goes. */
function faultIn(world: World, past: SessionPast, list: Attempt) {
  const { session, records, kept } = past;
  const [listed, again] = list.value.sessions.filter(({ id }) => id === session);
  const during = records.filter((record) => overlaps(record, list));
  if (again) return "repeats";
  if (listed && during.every(isGone)) return "shows the deleted";
  if (during.some(({ status }) => status !== "active")) return undefined;

  const created = records.findLast(({ status, from }) => status !== "active" && from < list.from).until;
  const earlier = kept.filter(
    ({ attempt, overtaken }) => !overtaken && created < attempt.until && attempt.until < list.from,
  );
  if (!listed) return earlier.length && !movedDuring(world, past, list) ? "lacks" : undefined;

  const titled = Math.max(
    created,
    ...earlier.filter(({ write }) => write.kind === "update").map(({ life }) => life.from),
  );
  const since = records.filter((record) => overlaps(record, { from: titled, until: list.until }));
  return since.some(({ title }) => title === listed.title) ? undefined : "has an old title for";
}

/** A session is listed, once and with its title, from its first acknowledged write until it is deleted. */
export function checkListed(world: World, past: SessionPast) {
  for (const list of world.operations.filter(({ kind }) => kind === "list")) {
    const [fault] = acknowledged(list).map((attempt) => faultIn(world, past, attempt));
    assert(!fault, `${describe(list)} ${fault} session ${past.session}.`);
  }
}
