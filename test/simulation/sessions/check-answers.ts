import assert from "node:assert";
import { describe, type Operation } from "../rig/operation.ts";
import { covers, overlaps, USER } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { recordsOf, removalsOf, wipesOf } from "./past.ts";
import { isShared, prefixOf } from "./places.ts";

const ALWAYS = ["ok", "killed", "unavailable", "contended", "outcome_unknown"];

function isAllowed(world: World, { kind, session, request, attempts: [attempt] }: Operation) {
  const during = (status: string) =>
    !isShared(session) &&
    recordsOf(world, session).some((record) => record.status === status && overlaps(record, attempt));
  const isAboutOne = !/^(erase|list|search|sweep)/.test(kind);
  const allowed = {
    session_deleting:
      isAboutOne && !isShared(session) && wipesOf(world, session).some(({ from }) => from < attempt.until),
    session_deleted: request?.isPinned,
    precondition_failed: request?.ifVersion !== undefined,
    not_found: ["copy", "edit", "stream"].includes(kind),
    damaged: isAboutOne && during("damaged") && (kind !== "delete" || request.ifVersion !== undefined),
  };
  return ALWAYS.includes(attempt.outcome) || allowed[attempt.outcome];
}

/** Damage is named where it is met, and nothing but a delete touches the session that has it. */
function checkDamage(world: World, session: string, stormEnd: number) {
  const { objects } = world.witness;
  const keys = objects.filter(({ key }) => key.startsWith(`${USER}recent/`) && key.endsWith(`.${session}`));
  for (const damage of recordsOf(world, session).filter(({ status }) => status === "damaged")) {
    for (const operation of world.operations) {
      const [attempt] = operation.attempts;
      if (attempt.outcome !== "ok" || attempt.from < damage.from || attempt.until > damage.until) continue;
      const { sessions = [], unreadable = [], problems, finished } = attempt.value ?? {};
      const isListed = keys.some((key) => key.from < attempt.from && key.until > attempt.until);
      // A replica may remember the record from before the damage.
      const isNamed = unreadable.some((each) => each.session === session) || sessions.some(({ id }) => id === session);
      if (operation.kind === "list" && isListed) assert(isNamed, `${describe(operation)} hides the damage.`);
      if (operation.kind !== "sweep" || operation.request.cursor !== "" || !finished) continue;
      assert(
        problems.some(({ prefix }) => prefix === prefixOf(session)),
        `${describe(operation)} hides the damage.`,
      );
      const isErasing = removalsOf(world, session).some(({ attempts: [call] }) => call.from < attempt.until);
      const taken = [...keys, ...objects.filter(({ key }) => key.startsWith(prefixOf(session)))].find(({ until }) =>
        covers(attempt, until),
      );
      assert(
        !taken || isErasing || stormEnd > attempt.from,
        `${describe(operation)} took ${taken?.key} from a damaged session.`,
      );
    }
  }
}

/** A sweep reports no more sessions as expired than became unreadable while it ran. */
function checkReport(world: World, sessions: string[], sweep: Operation) {
  const [attempt] = sweep.attempts;
  const states = [
    ...sessions.map((session) => recordsOf(world, session)),
    world.witness.records("tenants/t/users/v/sessions/n/session.json"),
  ];
  const ended = states.flat().filter(({ status, from }) => status === "deleted" && covers(attempt, from));
  assert(
    (attempt.value?.expiredSessions ?? 0) <= ended.length,
    `${describe(sweep)} reports an expiry that is not done.`,
  );
}

/** Each answer has a cause, and tells the truth. */
export function checkAnswers(world: World, sessions: string[], stormEnd: number) {
  for (const operation of world.operations) {
    const [{ outcome, message }] = operation.attempts;
    assert(isAllowed(world, operation), `${describe(operation)} failed with ${outcome}: ${message}`);
    if (operation.kind === "sweep") checkReport(world, sessions, operation);
  }
  for (const session of sessions) checkDamage(world, session, stormEnd);
}
