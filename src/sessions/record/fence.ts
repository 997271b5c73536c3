import type { Fence, FencedWrite } from "../../bucket/scope.ts";
import { HaversackError, hasCode, messageOf } from "../../contract/errors.ts";
import type { Pin } from "../../contract/store.ts";
import { CLOCK_SKEW_MS, RECORD_TRUST_MS } from "../../layout/times.ts";
import type { SessionFolder } from "../folder.ts";
import { activateSession, hasLandedLate, isActivationDue, isOvertaken, sessionDeleting } from "./activate.ts";
import { admit } from "./admit.ts";
import { takeBack } from "./overtaken.ts";
import { fenceKeys, fillPin, fitsPin, sessionDeleted } from "./pin.ts";
import { cachedRecord, type RecordState, readRecord, type SessionIds, wasDeleted, wasJustAbsent } from "./record.ts";

/** By now the write itself may be in the bucket, so a failure no longer means that nothing happened. */
function unconfirmed(cause: unknown): never {
  if (!hasCode(cause, "unavailable", "damaged")) throw cause;
  const message = `The write may be stored, but the session's record could not be checked: ${messageOf(cause)}`;
  throw new HaversackError("outcome_unknown", message, {}, { cause });
}

export function sessionFence(session: SessionFolder, ids: SessionIds, pin?: Pin): Fence {
  const { clock } = session.runtime;
  const isDue = (seen: RecordState): boolean => isActivationDue(seen, clock.now());
  const isPinEmpty = (): boolean => pin !== undefined && pin.life === undefined;
  const ageOf = ({ seenAt = Number.POSITIVE_INFINITY }: RecordState, at = clock.now()): number => Math.abs(at - seenAt);
  const keyNow = fenceKeys(clock, pin);

  /** The first wave of a write that has no record to go by. */
  async function enter<Found>(read: () => Found | Promise<Found>): Promise<[RecordState, Found]> {
    const [known, began] = [cachedRecord(session), clock.now()];
    const reading = (async () => read())();
    reading.catch(() => {});
    const entered = await admit(session, pin);
    const { record } = entered;
    const isNewLife =
      record?.status === "active" &&
      record.wipes > 0 &&
      record.createdAt > began - CLOCK_SKEW_MS &&
      (known?.record?.status !== "active" || isOvertaken(known, entered));
    // What was read beside the record may have gone with the session before this one.
    // safeguard: read-again
    if (wasDeleted(record) || isNewLife) return [entered, await read()];
    return [entered, await reading];
  }

  /** The record, once it shows the write's session active. `sent` says whether the write landed, when it is over. */
  async function confirm<Result>(
    entered: RecordState,
    step: FencedWrite<Result>,
    looksBeside: boolean,
    sent: Promise<boolean>,
  ): Promise<RecordState> {
    const activate = (seen: RecordState): Promise<RecordState> =>
      activateSession(session, { ids, entered, seen, landed: step.landed && sent });
    const settle = (seen: RecordState): RecordState | Promise<RecordState> =>
      isDue(seen) || isOvertaken(entered, seen) ? activate(seen) : seen;
    // Winning a write of the record proves as much as a read would. Otherwise the catalog key is looked for beside
    // the read, so that it costs no second wave.
    const readAgain = async (): Promise<RecordState> =>
      isDue(entered) ? activate(entered) : settle((await Promise.all([readRecord(session), activate(entered)]))[0]);

    if (step.recheck === "afterwards") return (await sent) ? readAgain() : entered;
    const landedAt = sent.then(() => clock.now());
    const seen = await (looksBeside ? readAgain() : activate(entered));
    if (seen.record?.status !== "active" || !(await sent)) return seen;
    if (step.anchored) return hasLandedLate(seen, await landedAt) ? activate(seen) : seen;
    // safeguard: slow-write
    return ageOf(seen, await landedAt) < (seen.record.grace ?? 0) ? seen : settle(await readRecord(session));
  }

  async function send<Result>(entered: RecordState, step: FencedWrite<Result>, looksBeside: boolean): Promise<Result> {
    const sending = step.send();
    const landed = sending.then((result) => step.landed?.(result) ?? true).catch(() => false);
    const [sent, confirmed] = await Promise.allSettled([sending, confirm(entered, step, looksBeside, landed)]);
    if (sent.status === "rejected") throw sent.reason;
    if (!(await landed)) return sent.value;
    if (confirmed.status === "fulfilled") {
      fillPin(confirmed.value, pin);
      return sent.value;
    }
    const latest = cachedRecord(session);
    if (!latest || latest.damage || !isOvertaken(entered, latest)) return unconfirmed(confirmed.reason);
    // The session that this write created has gone, and nothing will fit the pin again.
    if (pin && entered.record?.status !== "active") pin.life ??= clock.nonce();
    const ending = step.anchored ? Promise.reject(confirmed.reason) : takeBack(session, () => step.undo?.(sent.value));
    return ending.catch((cause: unknown) =>
      unconfirmed(pin?.life !== undefined && hasCode(cause, "session_deleting") ? sessionDeleted() : cause),
    );
  }

  /** Nothing is stored beside a deleted record, so whatever is found there can be removed. */
  function reopen(entered: RecordState): Promise<RecordState> {
    return activateSession(session, { ids, entered }).catch((cause: unknown) => {
      if (!hasCode(cause, "outcome_unknown")) throw cause;
      const latest = cachedRecord(session);
      if (latest && isOvertaken(entered, latest)) throw sessionDeleting();
      throw new HaversackError("unavailable", "The session's record could not be written. Try again.", {}, { cause });
    });
  }

  return {
    get key() {
      return keyNow() + (session.heldFor ?? "");
    },

    isNew: () => wasJustAbsent(session),

    async prepare() {
      // A write of the record is due, and would lose if another replica has written it since it was cached.
      if (!isPinEmpty() && !isDue(cachedRecord(session) ?? {})) return;
      fillPin(await readRecord(session).catch(() => ({})), pin);
    },

    async write(read, decide, warm) {
      const cached = warm ? cachedRecord(session) : undefined;
      const remembered = cached?.record?.status === "active" && fitsPin(cached, pin) ? cached : undefined;
      let [entered, found] = remembered ? [remembered, await read()] : await enter(read);
      const step = await decide(found);
      if ("answer" in step) return step.answer;
      // safeguard: reopen-first
      if (wasDeleted(entered.record)) entered = await reopen(entered);
      if (!remembered) fillPin(entered, pin);
      // An anchor shows a delete, but not an expiry that has been set since the record was seen.
      // safeguard: record-trust
      const isStale = ageOf(entered) >= RECORD_TRUST_MS;
      const mustLook = remembered !== undefined && (!step.anchored || isStale || isPinEmpty());
      return send(entered, step, mustLook || step.recheck === "alongside");
    },
  };
}
