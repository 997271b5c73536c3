import { HaversackError, messageOf } from "../../../src/contract/errors.ts";
import type { Commit, HistoryPage, RetryOptions } from "../../../src/contract/history.ts";
import type { SessionList } from "../../../src/contract/store.ts";
import type { SweepReport } from "../../../src/operations/sweep/report.ts";
import { KILLED, type Replica } from "./replica.ts";
import { SECOND } from "./time.ts";
import type { Span } from "./timeline.ts";
import type { World } from "./world.ts";

/** One request to one replica. */
export interface Attempt extends Span {
  /** In true time. */
  began: number;
  /** "ok", "killed", an error's code, or "crash" for an error that is not Haversack's. */
  outcome: string;
  message?: string;
  repeatable?: boolean;
  value?: Partial<Commit & HistoryPage<string> & SessionList & SweepReport & { pages: number }>;
}

/** What a caller set out to do, and each of its attempts. */
export interface Operation {
  /** Its place in `World.operations`. Whatever it writes carries this number. */
  id: number;
  kind: string;
  session?: string;
  /** The prefix of its log, or the key of its file. */
  target?: string;
  /** What it does to the model. */
  rule?: unknown;
  /** What it asked for, as far as the checks and the trace need it. */
  request?: Record<string, unknown>;
  attempts: Attempt[];
}

export const describe = ({ id, kind }: Operation) => `${kind} ${id}`;

export const isUnknown = ({ outcome }: Attempt) => outcome === "killed" || outcome === "outcome_unknown";

export const acknowledged = ({ attempts }: Operation) => attempts.filter(({ outcome }) => outcome === "ok");

export function begin(world: World, fields: Pick<Operation, "kind" | "session" | "target">): Operation {
  const operation = { ...fields, id: world.operations.length, attempts: [] };
  world.operations.push(operation);
  return operation;
}

/** Makes one attempt and records how it went. It never rejects. */
export async function send(
  world: World,
  operation: Operation,
  replica: Replica,
  work: (replica: Replica) => Promise<unknown>,
) {
  const { time, trace } = world;
  const attempt: Attempt = { from: time.tick(), until: Infinity, began: time.now, outcome: "ok" };
  const brief = (value: unknown) =>
    JSON.stringify(value)
      ?.replace(/,\\"2\\".*?\\"}/g, "")
      .replaceAll("\\", "");
  operation.attempts.push(attempt);
  trace?.(
    `${replica.name} BEGINS ${describe(operation)} ${operation.target ?? operation.session ?? ""} ${brief(operation.request) ?? ""}`,
  );
  try {
    attempt.value = await replica.answer(work(replica));
  } catch (error) {
    const known = error instanceof HaversackError;
    attempt.outcome = known ? error.code : error === KILLED ? "killed" : "crash";
    attempt.message = attempt.outcome === "crash" ? (error as Error).stack : messageOf(error);
    attempt.repeatable = !known || error.code === "unavailable" || error.fields.repeatable === true;
  }
  attempt.until = time.tick();
  trace?.(
    `${replica.name} ENDS ${describe(operation)}: ${attempt.outcome} ${attempt.message ?? brief(attempt.value) ?? ""}`,
  );
  world.count(`${operation.kind}: ${attempt.outcome}`);
  return attempt;
}

/**
 * Sends a write as the client does. With a key it goes again, to any replica: when it may be repeated, when the caller
 * tires of waiting, and now and then after an answer that is taken to be lost.
 */
export async function sendWrite(
  world: World,
  operation: Operation,
  replica: Replica,
  work: (replica: Replica, retry: RetryOptions) => Promise<unknown>,
) {
  const { random, time, scenario } = world;
  if (!random.chance(scenario.keyedRate)) return [await send(world, operation, replica, (to) => work(to, {}))];
  const began = time.now;
  const sent: Promise<Attempt>[] = [];
  do {
    const retry = { idempotencyKey: `key-${operation.id}`, retryAge: sent.length ? time.now - began : undefined };
    operation.request.idempotencyKey = retry.idempotencyKey;
    sent.push(send(world, operation, sent.length ? world.replica() : replica, (to) => work(to, retry)));
    // A first attempt has no age, so it would not know if its repeat had been stored and then pushed out of the head.
    const patience = !scenario.flood && random.chance(0.1) ? [time.wait(random.between(0, SECOND))] : [];
    const answer = await Promise.race([sent.at(-1), ...patience]);
    if (answer && !answer.repeatable && !random.chance(0.15)) break;
    await time.wait(random.between(0, random.pick([50, 3 * SECOND])));
  } while (sent.length < 3);
  return Promise.all(sent);
}
