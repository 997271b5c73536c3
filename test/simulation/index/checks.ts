import assert from "node:assert";
import { acknowledged, describe, type Operation } from "../rig/operation.ts";
import { type Stored, USER } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { WORDS } from "./calls.ts";

const ofKind = ({ operations }: World, ...kinds: string[]) => operations.filter(({ kind }) => kinds.includes(kind));

/** The sessions and words in an object of the index, as "a <e12>". */
export function wordsIn({ key, lines }: Stored): string[] {
  if (!key.startsWith(`${USER}index/`) || !lines[0]?.startsWith("{")) return [];
  return JSON.parse(lines[0]).entries.flatMap((entry) =>
    (JSON.stringify(entry).match(WORDS) ?? []).map((word) => `${entry.info.id} ${word}`),
  );
}

/** Each acknowledged write of a word. A fork's target counts as written with the words before it, but need not have them. */
function writesOf(world: World) {
  const writes = [];
  for (const operation of ofKind(world, "append", "retitle", "fork")) {
    const [attempt] = acknowledged(operation);
    const { session, request } = operation;
    if (!attempt) continue;
    const inherited = writes.filter((write) => write.session === session && operation.kind === "fork");
    writes.push(...inherited.map(({ word }) => ({ session: request.to, word, attempt, operation, isInherited: true })));
    if (request.word) writes.push({ session, word: request.word, attempt, operation });
  }
  return writes;
}

function takes(removal: Operation, { session, word, operation }) {
  if (removal === operation || (removal.kind !== "eraseUser" && removal.session !== session)) return false;
  if (removal.kind === "redact") return removal.request.removes === word;
  return word.startsWith({ retitle: "<t", deleteLog: "<e" }[removal.kind] ?? "<");
}

const removalsOf = (world: World, write) =>
  ofKind(world, "redact", "retitle", "deleteLog", "deleteSession", "eraseUser").filter((each) => takes(each, write));

/** Where `If-Match` creates a missing key, a save outlives the deletion of its reservation, and then withdraws. */
const wasUnreserved = ({ witness, scenario }: World, shard: Stored) =>
  scenario.ifMatchCreates && !witness.objects.some(({ key, until }) => key === shard.key && until === shard.from);

const movedDuring = ({ witness }: World, session: string, { from, until }) =>
  witness.objects.some(
    (key) =>
      [`.${session}`, `/${session}/session.json`].some((end) => key.key.endsWith(end)) &&
      from < key.from &&
      key.from < until,
  );

/** From the moment a removal is acknowledged, no answer and no shard holds the word. Until one begins, every answer does. */
export function checkWords(world: World) {
  const shards = world.witness.objects.map((shard) => ({ shard, words: wordsIn(shard) }));
  const reads = ofKind(world, "search", "list").filter((read) => acknowledged(read).length);
  for (const write of writesOf(world)) {
    const label = `${write.session} ${write.word}`;
    const removals = removalsOf(world, write);
    const sure = removals.flatMap(acknowledged).filter(({ from }) => from > write.attempt.until);
    const goneAt = Math.min(...sure.map(({ until }) => until));
    const kept = shards.find(
      ({ shard, words }) => shard.until > goneAt && words.includes(label) && !wasUnreserved(world, shard),
    );
    assert(!kept, `${kept?.shard.key} holds ${label} after its removal was acknowledged.`);

    const possible = removals
      .flatMap(({ attempts }) => attempts)
      .filter(({ outcome, until }) => outcome !== "ok" || until > write.attempt.from);
    const safeUntil = Math.min(...possible.map(({ from }) => from));
    for (const read of reads) {
      const [{ from, until, value }] = read.attempts;
      const count = value.words.filter((each) => each === label).length;
      assert(count <= 1, `${describe(read)} repeats ${label}.`);
      assert(!count || from < goneAt, `${describe(read)} shows ${label}, which had been removed.`);
      const isSought = !write.isInherited && (read.kind === "search" || write.word.startsWith("<t"));
      const isDue = isSought && write.attempt.until < from && until < safeUntil;
      // A session that is written to between two pages moves to the first.
      const mayMiss = value.pages > 1 && movedDuring(world, write.session, { from, until });
      assert(count || !isDue || mayMiss, `${describe(read)} lacks ${label}.`);
    }
  }
}

/** No shard holds a word that its session does not. */
export function checkClean({ witness }: World, truth: string[], when: string) {
  for (const shard of witness.current.values()) {
    const stale = wordsIn(shard).find((word) => !truth.includes(word));
    assert(!stale, `${when}, ${shard.key} holds ${stale}.`);
  }
}
