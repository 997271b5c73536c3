import { attempt, type ObjectHead, replacing } from "../../bucket/bucket.ts";
import type { NextStep, Scope } from "../../bucket/scope.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import { keyOf } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS, PUT_LANDS_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { forgetType } from "../search/fill.ts";
import { fileIn, isClaim, outwaitClaim } from "./claims.ts";
import { keepDoubts, unrecordedDoubts } from "./memory.ts";
import type { Replacement } from "./replacement.ts";
import { contended } from "./replacement.ts";
import type { Unanswered } from "./stamp.ts";
import { type Doubt, doubtOn, doubtsOf, mayHaveEtag, recall, stampFor } from "./stamp.ts";

export type NextContent<Result> =
  { answer: Result } | { next(): Replacement | Promise<Replacement>; result(stored: ObjectHead): Result };

/** A change to one key, which is planned again whenever another comes first. */
export interface KeyUpdate<Found extends ObjectHead, Result> {
  /** A marker's ends in a slash. */
  path: string;
  /** Reads the key as it is, claim or not. */
  readCurrent(): Promise<Found | null>;
  /** `found` differs from `file` where a claim is there. */
  plan(file: Found | null, found: Found | null): NextContent<Result> | Promise<NextContent<Result>>;
  /** What the caller has just seen at the key, in place of the first look. */
  seen?: Found | null;
  /** `seen` is from memory, so nothing but a PUT that wins may rest on it. */
  isRemembered?: boolean;
  id?: string;
  /** Left by a call that the caller made before. */
  doubts?: readonly Doubt[];
  /** Making the change twice does no harm. */
  repeatable?: boolean;
  /** It builds on the content, so it is never repeated after a PUT that got no answer. */
  isEdit?: boolean;
  /** Takes away what this change created, in a session that was deleted meanwhile. */
  undo?(created: ObjectHead | undefined): Promise<void> | undefined;
}

function heldBack(path: string, { until }: Doubt): HaversackError {
  const cause = `A call that got no answer from the bucket could still replace this very content of "${path}"`;
  const message = `${cause}, so nothing was stored. Try again after ${new Date(until).toISOString()}.`;
  return new HaversackError("contended", message, { path });
}

/**
 * Every PUT under `files/` is sent from here, on the condition of what was last seen at its key. The change takes effect
 * at most once, and one that is answered leaves no call that can land later.
 */
export async function replaceSeen<Found extends ObjectHead, Result>(
  scope: Scope,
  change: KeyUpdate<Found, Result>,
): Promise<Result> {
  const { clock } = scope.runtime;
  const { path, id = clock.nonce() } = change;
  const unsure: Unanswered<Promise<Result>>[] = [];
  const doubts = [...(change.doubts ?? []), ...unrecordedDoubts(scope, path)];
  let lapsedClaim: string | undefined;
  let created: ObjectHead | undefined;

  async function put(
    base: ObjectHead | null,
    next: Replacement,
    result: (stored: ObjectHead) => Result,
    carried: Doubt[],
  ): Promise<Result | TryAgain> {
    const { contentType, size } = next;
    const attemptId = unsure.length ? `${id}.${unsure.length}` : id;
    const metadata = { ...next.metadata, ...stampFor(attemptId, base, carried) };
    async function landed(etag: string): Promise<Result> {
      const stored = { key: keyOf(path), etag, size, modifiedAt: clock.now(), contentType, metadata };
      if (!fileIn(base)) created = stored;
      next.onLanded?.();
      await forgetType(scope, fileIn(base), fileIn(stored)?.contentType).catch(() => {});
      return result(stored);
    }
    // safeguard: conditional-file
    const mode = replacing(base?.etag);
    const sent = await attempt(next.send(mode, { contentType, metadata }));
    if (sent.outcome === "won") return landed(sent.etag);
    if (sent.outcome === "unsure") {
      unsure.push({ id: attemptId, base, landed });
      // A PUT that stores again what it replaces can do no harm to that content.
      const rewrites = base && (next.bytes ?? next.md5) && mayHaveEtag(next, base);
      // safeguard: put-doubt
      doubts.push(doubtOn(rewrites ? null : base, clock.now(), PUT_LANDS_MS));
    }
    return new TryAgain(contended(path), sent.outcome === "throttled" ? KEY_INTERVAL_MS : 0);
  }

  async function decide(found: Found | null, isRemembered: boolean): Promise<NextStep<Result | TryAgain>> {
    const undo = async (): Promise<void> => change.undo?.(created);
    const lookAgain = { answer: new TryAgain(contended(path), "at once") };
    const recalled = recall(unsure, found, change.isEdit);
    if (recalled) return { send: async () => recalled.result, undo };
    const plan = await change.plan(fileIn(found), found);
    // safeguard: remembered-answer
    if ("answer" in plan && isRemembered) return lookAgain;
    if ("answer" in plan && unsure.length) throw new Error("Another change came first.");
    if ("answer" in plan) return plan;
    // safeguard: claim-waits
    if (found && isClaim(found) && found.etag !== lapsedClaim) {
      const before = clock.now();
      if (!(await outwaitClaim(scope, found))) return lookAgain;
      lapsedClaim = found.etag;
      if (clock.now() - before > KEY_INTERVAL_MS) return lookAgain;
    }
    const next = await plan.next();
    // safeguard: doubts-carried
    const carried = [...doubtsOf(found, clock.now()), ...doubts];
    // Content that the key has now is in no more danger for being stored again.
    const danger = carried.find((doubt) => doubt.etag !== found?.etag && mayHaveEtag(next, doubt));
    // safeguard: doubted-content
    if (danger) {
      await next.discard?.();
      throw heldBack(path, danger);
    }
    return {
      send: () => put(found, next, plan.result, carried),
      landed: isRemembered ? (result) => !(result instanceof TryAgain) : undefined,
      recheck: next.isSlow ? "afterwards" : undefined,
      undo,
    };
  }

  let { seen } = change;
  // The fence asks a second time where the first answer may stem from a session that is gone.
  async function readCurrent(): Promise<[Found | null, isRemembered: boolean]> {
    const given = seen;
    seen = undefined;
    return given === undefined ? [await change.readCurrent(), false] : [given, change.isRemembered === true];
  }

  return retry<Result>(clock, (isFirst) => {
    const isWarm = isFirst && change.isRemembered === true;
    return scope.fence.write(readCurrent, (found) => decide(...found), isWarm);
  }).catch((cause: unknown) => {
    if (unsure.length > 0) keepDoubts(scope, path, doubts);
    // safeguard: unsure-stays-unknown
    if (unsure.length === 0 || hasCode(cause, "outcome_unknown")) throw cause;
    const message = `The write to "${path}" may or may not be stored. Read the file before repeating it.`;
    const fields = { path, ...(change.repeatable && { repeatable: true }) };
    throw new HaversackError("outcome_unknown", message, fields, { cause });
  });
}
