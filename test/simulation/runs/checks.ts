import assert from "node:assert";
import { describe } from "../rig/operation.ts";
import type { World } from "../rig/world.ts";

/** Every message of the thread and of its branches, each with the message before it. */
export async function readTree(history) {
  const { entries, branches } = await history.snapshot({ branches: true });
  const lines = new Map([[undefined, { entries, from: 0 }]]);
  const waiting = [...branches];
  for (const branch of waiting) {
    if (!lines.has(branch.parent)) waiting.push(branch);
    else {
      const before = lines.get(branch.parent).entries.slice(0, branch.position);
      lines.set(branch.id, { entries: [...before, ...(await history.readBranch(branch.id))], from: branch.position });
    }
  }
  return [...lines].flatMap(([branch, { entries, from }]) =>
    entries.flatMap((message, at) => {
      const previous = entries.slice(0, at).findLast(({ role }) => role);
      return at >= from && message.role ? [{ ...message, previous, isLive: branch === undefined }] : [];
    }),
  );
}

const startsWith = (whole: string[], part: string[]) => part.every((word, index) => word === whole[index]);

function checkNothingMixes(world: World, tree, runs) {
  assert.equal(new Set(tree.map(({ id }) => id)).size, tree.length, "A message is stored twice.");
  for (const { id, words, after, previous } of tree.filter(({ role }) => role === "assistant")) {
    assert(startsWith(runs.get(id).words, words), `The reply ${id} has words that its run did not say so: ${words}`);
    assert.equal(previous?.id, after, `The reply ${id} follows ${previous?.id}, and was made for ${after}.`);
  }
  for (const { name, words } of world.views.filter((view) => view.words.length)) {
    const run = runs.get(words[0].split(":")[0]);
    assert(run.turn.name === name && startsWith(run.words, words), `A viewer of ${name} got ${words}.`);
  }
  assert.equal(new Set(world.payments).size, world.payments.length, `An approved tool ran twice: ${world.payments}`);
}

function checkNothingIsLost(world: World, tree, runs) {
  const stored = new Map(tree.map((message) => [message.id, message]));
  for (const { kind, name, opened, plannedOn } of world.turns.filter((turn) => turn.opened)) {
    if (kind === "send" || kind === "edit") assert(stored.has(`${name}question`), `The message of ${name} is lost.`);
    const questions = (messages) => messages.filter(({ role }) => role === "user").map(({ id }) => id);
    if (kind === "edit" && opened && !world.switches)
      assert.deepEqual(
        questions(plannedOn.at(-1)),
        questions(plannedOn[0]),
        `${name} replaced a turn that came after it.`,
      );
  }
  for (const { turn, words, end } of world.views.filter((view) => view.words.length)) {
    const run = runs.get(words[0].split(":")[0]);
    const saved = stored.get(run.id)?.words ?? [];
    // A follower gets only what is recorded, and the sender may get more than a failed run could record.
    if (!turn || (end && end.outcome !== "failed"))
      assert(startsWith(saved, words), `Of ${words}, only ${saved} is stored.`);
    if (turn && end?.outcome === "finished") assert.deepEqual(saved, run.words, `The answer of ${run.id} is cut.`);
  }
  // A turn that brings no message and fails marks the reply before it.
  const isMarkOwn = !world.switches && !world.turns.some(({ kind }) => kind === "approve" || kind === "goOn");
  for (const { id, isLive, metadata } of isMarkOwn ? tree : []) {
    const replaces = runs.get(id)?.turn.kind === "regenerate" && runs.get(id).turn.plan.branches;
    assert(
      !(isLive && replaces && metadata?.haversack.outcome === "failed"),
      `The failed ${id} has replaced an answer.`,
    );
  }
}

function checkEndings(world: World) {
  const { faultRate, killRate, stallRate, weakSpots, deathRate, throttlesKeys } = world.scenario;
  const isCalm = !faultRate && !killRate && !deathRate && !stallRate && !weakSpots.length && !throttlesKeys;
  for (const { turn, end } of world.views.filter((view) => view.turn?.opened && view.end)) {
    assert(end.outcome !== "stopped" || turn.mayStop, `${turn.name} was stopped, and nobody had asked for that.`);
    assert(end.outcome !== "failed" || !isCalm || turn.runs.at(-1).fails, `With no faults, ${turn.name} failed.`);
  }
  const started = world.turns.filter(({ plan }) => plan).length;
  assert(world.ends.length <= started, `${world.ends.length} ends were announced for ${started} turns.`);
  for (const operation of world.operations)
    for (const { outcome, message } of operation.attempts)
      assert(outcome !== "crash", `${describe(operation)}: ${message}`);
  for (const error of world.errors) assert(error.code || error.message === "The model is down.", error.stack);
}

export function check(world: World, tree) {
  if (world.objection) throw world.objection;
  const runs = new Map(world.turns.flatMap((turn) => turn.runs.map((run) => [run.id, run])));
  checkNothingMixes(world, tree, runs);
  checkNothingIsLost(world, tree, runs);
  checkEndings(world);
}
