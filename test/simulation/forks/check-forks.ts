import assert from "node:assert";
import { FORK_IDLE_MS } from "../../../src/layout/times.ts";
import { lifeOf } from "../../../src/sessions/record/record.ts";
import { isClaim } from "../files/witness.ts";
import { acknowledged, describe, isUnknown } from "../rig/operation.ts";
import { covers, overlaps, type Stored } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { checkCopy } from "./check-copy.ts";
import { heldAt, marksIn, objectsUnder, operationsOf, reachOf, recordsOf, textOf } from "./past.ts";
import { TARGET } from "./scenario.ts";

const isFromSource = (text: string) => text.startsWith("source-");

/** Each fork that was finished: when its call began, when it claimed the target, and when the target appeared. */
function finishedForks(world: World) {
  const records = recordsOf(world, TARGET);
  const steps = operationsOf(world, "fork").flatMap(({ attempts }) => attempts);
  const ids = new Set(records.map(({ forkId }) => forkId).filter(Boolean));
  return [...ids].map((id) => {
    const { from: claimed, fork } = records.find((record) => record.fork?.id === id);
    const from = Math.min(...steps.filter((step) => covers(step, claimed)).map((step) => step.from));
    const until = records.find(({ forkId }) => forkId === id).from;
    return { name: `The fork ${id}`, from, claimed, until, isOfLife: (record) => lifeOf(record) === fork.source };
  });
}

/** Whether this is the claim of a delete that raced the fork and never learned its outcome. */
const isRacingDelete = (world: World, file: Stored) =>
  isClaim(file) &&
  operationsOf(world, "deleteTargetFile").some(
    ({ target, attempts: [call] }) =>
      file.key === `${TARGET}files/${target}` && isUnknown(call) && covers(call, file.from),
  );

/** A write or a delete that raced the fork, and was told that its outcome is unknown, counts as one that came after it. */
function beforeRacingWrites(world: World, file: Stored | undefined): Stored | undefined {
  const [, writer] = /^target-(\d+)/.exec(file?.lines[0] ?? "") ?? [];
  if (writer === undefined && !(file && isRacingDelete(world, file))) return file;
  const outcome = world.operations[writer]?.attempts[0].outcome;
  assert(outcome !== "session_forking", `A write that was refused left ${file.key} in the fork.`);
  const replaced = objectsUnder(world, file.key).find(({ until }) => until === file.from);
  return beforeRacingWrites(world, replaced);
}

/** The target is whole at the moment that it appears, and a delete that came in between has ended the fork. */
function checkFinished(world: World) {
  const forks = finishedForks(world);
  for (const fork of forks) {
    const files = heldAt(objectsUnder(world, `${TARGET}files/`), fork.until)
      .map((file) => beforeRacingWrites(world, file))
      .filter((file) => file && !isClaim(file))
      .map((file) => [file.key.split("/files/")[1], textOf(file)]);
    const heads = heldAt(objectsUnder(world, `${TARGET}history/`), fork.until);
    const log = heads.map(textOf).reduce((a, b) => (marksIn(b).length > marksIn(a).length ? b : a), "");
    checkCopy(world, { ...fork, files: new Map(files), session: { log, isOfLife: fork.isOfLife } });
    for (const { from, until } of operationsOf(world, "deleteTarget").map(reachOf))
      assert(!(fork.claimed < from && until < fork.until), `${fork.name} came back after its delete.`);
    world.count("forks finished");
  }
  for (const operation of operationsOf(world, "fork")) {
    for (const { until, value } of acknowledged(operation)) {
      const isMade = forks.some((fork) => fork.claimed > operation.attempts[0].from && fork.until < until);
      assert(value.cursor || isMade, `${describe(operation)} says that it is finished, and is not.`);
    }
  }
}

/** A fork's files arrive only while it is being made, and afterwards leave only when someone asks. */
function checkNothingLate(world: World) {
  const records = recordsOf(world, TARGET);
  const recordAt = (tick: number) => records.find((record) => covers(record, tick));
  for (const file of objectsUnder(world, `${TARGET}files/`).filter((object) => isFromSource(textOf(object)))) {
    const path = file.key.split("/files/")[1];
    const { fork, leaseUntil } = recordAt(file.from) ?? {};
    assert(fork && leaseUntil > 0, `A fork's ${path} landed when no fork held the lease.`);
    const isReplaced = objectsUnder(world, file.key).some(({ from }) => from === file.until);
    const asked = operationsOf(world, "writeTarget", "deleteTargetFile").some(
      ({ kind, target, attempts }) =>
        target === path && attempts[0].from < file.until && (kind !== "writeTarget" || isReplaced),
    );
    assert(asked || recordAt(file.until)?.status !== "active", `The finished fork lost its ${path}.`);
  }
}

/** Only a delete, another fork or its own failure ends a fork that has not been idle for long. */
function checkLeftAlone(world: World) {
  const records = recordsOf(world, TARGET);
  const enders = operationsOf(world, "deleteTarget", "fork").flatMap(({ attempts }) =>
    attempts.map(({ from, until, outcome }) => ({ from, until: outcome === "ok" ? until : Infinity })),
  );
  for (const [index, { fork, until }] of records.entries()) {
    const next = records[index + 1];
    if (!fork?.steppedAt || next?.status !== "deleting" || next.fork) continue;
    const isIdle = next.leaseUntil - fork.steppedAt >= FORK_IDLE_MS;
    assert(isIdle || enders.some((span) => covers(span, until)), "A fork was removed between two of its steps.");
  }
}

/** Nothing but a delete ends a session that has appeared. */
function checkStays(world: World) {
  const records = recordsOf(world, TARGET);
  const deletes = operationsOf(world, "deleteTarget").map(reachOf);
  for (const [index, { status, until }] of records.slice(0, -1).entries()) {
    const hasEnded = status === "active" && records[index + 1].status !== "active";
    assert(
      !hasEnded || deletes.some((span) => covers(span, until)),
      "The target was deleted, and nobody asked for it.",
    );
  }
}

/** A write to the target that was acknowledged is there at the end, unless someone asked to remove it. */
function checkWritesKept(world: World) {
  const kept = heldAt(objectsUnder(world, TARGET), world.time.ticks).flatMap((object) => marksIn(textOf(object)));
  const removers = operationsOf(world, "deleteTarget", "deleteTargetFile", "writeTarget");
  for (const write of operationsOf(world, "writeTarget", "appendTarget").filter((each) => acknowledged(each).length)) {
    const mayBeGone = removers.some(
      (other) =>
        other !== write &&
        (other.kind === "deleteTarget" || other.target === write.target) &&
        reachOf(other).until > write.attempts[0].from,
    );
    assert(mayBeGone || kept.includes(`target-${write.id}`), `${describe(write)} was acknowledged, and is gone.`);
  }
}

function checkAnswers(world: World) {
  const active = recordsOf(world, TARGET).filter(({ status }) => status === "active");
  for (const operation of world.operations) {
    for (const attempt of operation.attempts) {
      const { outcome, message, value } = attempt;
      assert(!["crash", "damaged", "internal"].includes(outcome), `${describe(operation)} fails: ${message}`);
      assert(operation.kind !== "forge" || outcome !== "ok", "A hand-made cursor was accepted.");
      const isListed = value?.sessions?.some(({ id }) => id === "target");
      // A delete removes the catalog's key after it has swapped the record.
      const wasWhole = active.some(({ from }) => from < attempt.until);
      assert(!isListed || wasWhole, "The target was listed before it was whole.");
    }
  }
}

/** A reader of the target sees a fork's files only once they are all there. A delete that is under way may show some. */
function checkUnread(world: World) {
  const records = recordsOf(world, TARGET);
  if (operationsOf(world, "writeTarget", "deleteTargetFile").length > 0) return;
  for (const operation of operationsOf(world, "readTarget", "listTarget")) {
    const [attempt] = operation.attempts;
    const met = records.filter((record) => overlaps(record, attempt));
    if (!attempt.value || met.some(({ status, fork }) => status === "deleting" && !fork)) continue;
    const whole = met.filter(({ status }) => status === "active");
    assert(whole.length > 0, `${describe(operation)} sees a fork that is not whole.`);
    if (operation.kind === "readTarget" || world.scenario.pageKeys < 1000) continue;
    const counts = whole.map(({ from }) => heldAt(objectsUnder(world, `${TARGET}files/`), from).length);
    assert(counts.includes(attempt.value), `${describe(operation)} sees ${attempt.value} of a fork's ${counts} files.`);
  }
}

export function checkForks(world: World) {
  checkUnread(world);
  checkAnswers(world);
  checkFinished(world);
  checkNothingLate(world);
  checkLeftAlone(world);
  checkStays(world);
  checkWritesKept(world);
}
