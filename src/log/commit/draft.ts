import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { Commit } from "../../contract/history.ts";
import type { LogFolder } from "../folder.ts";
import type { Head, SequenceName } from "../format/head.ts";
import { findReceipt, type Receipt, withReceipt } from "../format/receipts.ts";
import { stampOf, versionOf } from "../format/version.ts";
import type { LogEdit, LogWrite, WriteIdentity } from "./log-write.ts";
import { mayBeForgotten } from "./retry-age.ts";
import type { Replacement } from "./rewrite.ts";

/** An attempt that may have landed, or still may. */
export interface Doubt {
  life: number;
  commit: number;
  /** How many receipts had been issued before it. */
  receiptsBefore: number;
}

export interface Job {
  write: LogWrite;
  doubt?: Doubt;
  /** An attempt has landed in a log whose session was already being deleted. */
  wentWithSession?: boolean;
}

/** A change's answer, provided that the head it was judged on proves current. */
export type Decision = { commit: Commit; stored: "now" | "before" | "nothing" } | { refusal: HaversackError };

/** The next commit, short of sealing: `head` has every field but its sequences up to date. */
export interface Draft {
  head: Head;
  edits: Record<SequenceName, Replacement[]>;
  decisions: Decision[];
}

function commitOf({ incarnation }: Head, [, , first, count, generation, , commit, kept]: Receipt): Commit {
  const stamp = commit === undefined ? undefined : stampOf(incarnation, commit);
  const version = versionOf({ incarnation, generation, count });
  return { first, count, version, ...(stamp && { valueVersion: stamp }), ...(kept && { branch: stamp }) };
}

function receiptFor(head: Head, identity: WriteIdentity): Receipt | undefined {
  const receipt = findReceipt(head[identity.list], identity.id);
  // safeguard: same-body
  if (receipt && receipt[1] !== identity.body) {
    throw new HaversackError("idempotency_mismatch", "This idempotency key was already used with another body.");
  }
  return receipt;
}

/** The receipt of an earlier attempt, if it landed. Throws where the head cannot tell: it never guesses. */
async function earlierReceipt(
  log: LogFolder,
  head: Head,
  identity: WriteIdentity,
  doubt: Doubt | undefined,
): Promise<Receipt | undefined> {
  const receipts = head[identity.list];
  const receipt = receiptFor(head, identity);
  if (receipt) return receipt;
  // safeguard: out-of-reach
  const outOfReach =
    (doubt !== undefined && (doubt.life !== head.life || receipts.dropped > doubt.receiptsBefore)) ||
    (identity.began !== undefined && (await mayBeForgotten(log, receipts, identity.began)));
  if (!outOfReach) return undefined;
  const message =
    "The log has moved on too far to tell whether the first attempt was stored. Read it before repeating.";
  throw new HaversackError("outcome_unknown", message);
}

function include(draft: Draft, plan: LogEdit, identity: WriteIdentity | undefined, now: number): Decision {
  const before = draft.head;
  const head = { ...before, ...plan.set };
  for (const { remove, insert } of plan.replacements) {
    head.count += insert.reduce((count, piece) => count + piece.count, 0) - remove;
    head.updatedAt = Math.max(now, before.updatedAt);
  }
  // safeguard: generation
  if (plan.replacements.some(({ from }) => from < before.count)) head.generation++;
  if (plan.erase) head.erasing = { commit: head.commit, at: now };
  if (plan.beside?.journal?.some(({ remove }) => remove > 0)) head.journalClearedBy = head.commit;
  // safeguard: close-ids
  if (plan.close?.count) draft.edits.closed.push({ from: Number.POSITIVE_INFINITY, remove: 0, insert: [plan.close] });
  const edits: LogEdit["beside"] & { entries: LogEdit["replacements"] } = {
    ...plan.beside,
    entries: plan.replacements,
  };
  for (const name of ["entries", "journal", "kept", "branches"] as const)
    draft.edits[name] = draft.edits[name].concat(edits[name] ?? []);
  // safeguard: values-follow
  head.values = valuesUpTo(head, plan.replacements[0]?.from);

  const changed = Object.values(edits).some((list) => list.length > 0) || plan.set !== undefined;
  const at = Math.ceil(Math.max(now, head.updatedAt) / 1000);
  const facts = [plan.first ?? before.count, head.count, head.generation, at] as const;
  const stamp = plan.keeps === undefined ? ([] as const) : ([head.commit, plan.keeps ? 1 : 0] as const);
  const receipt: Receipt = [identity?.id ?? "", identity?.body ?? "", ...facts, ...stamp];
  // safeguard: receipt
  if (changed && identity) {
    head[identity.list] = withReceipt(head[identity.list], receipt);
  }
  draft.head = head;
  return { commit: commitOf(head, receipt), stored: changed ? "now" : "nothing" };
}

/** Without the older values that describe entries at or after the first changed position. */
function valuesUpTo({ values, commit }: Head, changed = Number.POSITIVE_INFINITY): Head["values"] {
  return Object.fromEntries(
    Object.entries(values).filter(([, value]) => value.commit === commit || (value.upTo ?? 0) <= changed),
  );
}

/** Judges the jobs in order on `base`, which already carries the next commit's number. */
export async function draftCommit(log: LogFolder, base: Head, jobs: readonly Job[]): Promise<Draft> {
  const now = log.runtime.clock.now();
  const draft: Draft = {
    head: base,
    edits: { entries: [], closed: [], journal: [], kept: [], branches: [] },
    decisions: [],
  };
  for (const job of jobs) {
    const { identity } = job.write;
    try {
      // Against `base` first: receipts that this very draft pushes out still count. Then against its earlier jobs.
      const receipt =
        identity && ((await earlierReceipt(log, base, identity, job.doubt)) ?? receiptFor(draft.head, identity));
      // safeguard: repeat-first
      if (receipt) {
        draft.decisions.push({ commit: commitOf(base, receipt), stored: "before" });
        continue;
      }
      if (job.doubt && job.doubt.commit < base.commit) job.doubt = undefined;
      // safeguard: plan
      draft.decisions.push(include(draft, await job.write.plan(draft.head), identity, now));
    } catch (error) {
      if (!(error instanceof HaversackError) || hasCode(error, "damaged", "unavailable")) throw error;
      draft.decisions.push({ refusal: error });
    }
  }
  return draft;
}
