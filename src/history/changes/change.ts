import { unfenced } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import { type Change, type ChangeResult, type Commit, EMPTY_VERSION, type Splice } from "../../contract/history.ts";
import { identify, type LogEdit, requireVersion } from "../../log/commit/log-write.ts";
import type { Replacement } from "../../log/commit/rewrite.ts";
import { writeToLog } from "../../log/commit/write.ts";
import type { NamedLog } from "../../log/folder.ts";
import { type Block, entriesIn, parseBlock } from "../../log/format/block.ts";
import { idOf } from "../../log/format/entry-ids.ts";
import type { Head } from "../../log/format/head.ts";
import { lengthOf, spansOf } from "../../log/format/sequence.ts";
import { eachLine, firstRemoved } from "./removed-ids.ts";
import { parseSplicing, planSplicing, type Splicing } from "./splice.ts";
import { parseValues, requireValues, type ValueChange, valuesAfter } from "./values.ts";

type RawChange = Change<string, string>;

/** An entry may take the id of one that it replaces. */
async function refuseRemoved(log: NamedLog, head: Head, block: Block, { replacements }: LogEdit): Promise<void> {
  const ids = new Set(entriesIn(block).map((line) => idOf(line, "id")));
  for (const { from, remove } of replacements)
    await eachLine(log, spansOf(head.entries, from, from + remove), (line) => ids.delete(idOf(line, "id")));
  const id = await firstRemoved(
    log,
    head,
    [...ids].filter((each) => each !== undefined),
  );
  if (id !== undefined) throw new HaversackError("entry_removed", `The entry "${id}" was removed or redacted.`, { id });
}

function planJournal(head: Head, clear: boolean, events: Block): Replacement[] {
  const length = lengthOf(head.journal);
  const remove = clear ? length : 0;
  return remove || events.count ? [{ from: length - remove, remove, insert: [events] }] : [];
}

/** Renewing a lease, or asking its holder to stop, is not activity in the session. The value shows that the log lives. */
function isUpkeep(change: RawChange, { block, from, switchTo, added }: Splicing, values: ValueChange): boolean {
  const needsLog = values.conditions.some(([, version]) => version !== EMPTY_VERSION);
  const lasting = values.writes.some(([, write]) => write && !write.transient);
  // safeguard: upkeep-needs-log
  return needsLog && !lasting && !change.erase && block.count === 0 && (from ?? switchTo ?? added) === undefined;
}

/** `request` is what a repeat must match, beside the entries. `stamped` asks for the answer's `valueVersion`. */
async function write(log: NamedLog, change: RawChange, request: unknown[], stamped: boolean): Promise<Commit> {
  const { limits, clock } = log.runtime;
  const splicing = parseSplicing(change, limits);
  const values = parseValues(change, limits);
  const events = parseBlock(change.journal?.append ?? [], limits);
  if (change.journal && change.space !== "haversack")
    throw new HaversackError("invalid_request", 'The journal belongs to the space "haversack".');

  async function plan(head: Head): Promise<LogEdit> {
    requireValues(head, values);
    requireVersion(head, change.ifVersion);
    const edit = await planSplicing(log, head, splicing);
    if (change.refuseRemoved) await refuseRemoved(log, head, splicing.block, edit);
    const count = edit.replacements.reduce(
      (sum, { remove, insert }) => insert.reduce((total, piece) => total + piece.count, sum - remove),
      head.count,
    );
    const after = valuesAfter(head, values, count, Math.ceil(clock.now()));
    // Events repeat the entries' text. Those of a run that still holds its lease are not entries yet.
    const isRunOver = !Object.values(head.values).some(({ lease }) => lease);
    const journal = planJournal(head, change.journal?.clear || (edit.erase === true && isRunOver), events);
    const losesValue = values.writes.some(([key, write]) => !write && head.values[key] && !head.values[key].transient);
    return {
      ...edit,
      beside: { ...edit.beside, journal },
      set: after && { values: after },
      erase: edit.erase || (losesValue && change.erase !== false),
      keeps: edit.keeps ?? (stamped ? false : undefined),
    };
  }

  const removes = values.writes.some(([, write]) => !write) || change.from !== undefined || change.keep === false;
  const identity = identify(clock, change, request, splicing.block);
  const target = isUpkeep(change, splicing, values) ? unfenced(log) : log;
  return writeToLog(
    target,
    { identity, plan, clearsJournal: change.journal?.clear },
    removes && change.erase !== false,
  );
}

export async function commit(log: NamedLog, change: RawChange): Promise<ChangeResult> {
  const { from, remove, keep, keepFrom, keepAs, switchTo, addBranch, space = "host", values = {}, journal } = change;
  const written = Object.entries(values).map(([name, write]) => [name, write?.value]);
  const request = ["commit", from, remove, keep, keepFrom, keepAs, switchTo, addBranch?.position, addBranch?.entries];
  return (await write(
    log,
    change,
    [...request, space, written, journal?.clear, journal?.append],
    true,
  )) as ChangeResult;
}

/** The answer of a write that sets no values. */
export function withoutValues({ valueVersion: _, ...answer }: Commit & Partial<ChangeResult>): Commit {
  return answer;
}

export async function splice(log: NamedLog, request: Splice<string>): Promise<Commit> {
  const { ifVersion, from = Number.NaN, remove, entries, erase, keep, idempotencyKey, retryAge } = request;
  const change = { ifVersion, from, remove, entries, erase, keep, idempotencyKey, retryAge };
  return withoutValues(await write(log, change, ["splice", from, remove, ...(keep ? ["keep"] : [])], false));
}
