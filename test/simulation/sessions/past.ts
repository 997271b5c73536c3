import { isClaim } from "../files/witness.ts";
import type { Attempt, Operation } from "../rig/operation.ts";
import { covers, type Span, Timeline } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { recordKey } from "./places.ts";

export interface RecordState extends Span {
  time: number;
  /** "held" is a record that names the life of a session which has not begun. */
  status: "missing" | "held" | "active" | "damaged" | "deleting" | "deleted";
  nonce?: string;
  title?: string;
  updatedAt?: number;
  expiresAt?: number;
  final?: boolean;
  wipes?: number;
  leaseUntil?: number;
}

function stateOf(text: string | undefined) {
  if (text === undefined) return { status: "missing" };
  try {
    const record = JSON.parse(text);
    return record.status === "deleted" && record.wipes === 0 ? { ...record, status: "held" } : record;
  } catch {
    return { status: "damaged" };
  }
}

/** Also keeps what each record held at every moment. It shares no code with the product. */
export class Witness extends Timeline {
  readonly #records = new Map<string, RecordState[]>();

  records(key: string) {
    if (!this.#records.has(key)) this.#records.set(key, [{ status: "missing", time: 0, from: 0, until: Infinity }]);
    return this.#records.get(key);
  }

  saw(keys: readonly string[], text?: string) {
    const span = super.saw(keys, text);
    for (const key of keys.filter((each) => each.endsWith("/session.json"))) {
      const states = this.records(key);
      states.at(-1).until = span.from;
      states.push({ ...stateOf(text), ...span, time: this.time.now });
    }
    return span;
  }
}

export const recordsOf = (world: World, session: string): RecordState[] => world.witness.records(recordKey(session));

export const recordAt = (world: World, session: string, tick: number) =>
  recordsOf(world, session).find((record) => covers(record, tick));

/** A time during which the record said "deleting", and the record before that. */
export interface Wipe extends Span {
  time: number;
  before: RecordState;
}

export function wipesOf(world: World, session: string) {
  const records = recordsOf(world, session);
  return records.flatMap<Wipe>(({ status, from, time }, index) => {
    const before = records[index - 1];
    if (status !== "deleting" || before.status === "deleting") return [];
    const until = records.slice(index).find((next) => next.status !== "deleting")?.from ?? Infinity;
    return [{ from, until, time, before }];
  });
}

/** Whether the wipe ended a session, and did not merely clear up after one. */
export const endsLife = ({ before }: Wipe) => before.status === "active" || before.status === "damaged";

/** One time for which the bucket held what an operation stored. */
export interface Stay extends Span {
  write: Operation;
  attempt: Attempt;
}

export function staysOf({ witness, operations }: World): Stay[] {
  return operations.flatMap((write) => {
    const stays: Stay[] = [];
    const { text } = write.request ?? {};
    for (const { key, lines, from, until } of write.target ? witness.objects : []) {
      if (key !== write.target || isClaim({ lines }) || (text && !lines.some((line) => line.includes(text)))) continue;
      if (stays.at(-1)?.until === from) stays.at(-1).until = until;
      else stays.push({ write, attempt: write.attempts[0], from, until });
    }
    return stays;
  });
}

/** The operations that remove a place, or what its user has signed for it. */
export const removalsOf = ({ operations }: World, place: string) =>
  operations.filter(({ kind, session }) => kind.startsWith("erase") || (kind === "delete" && session === place));

export const isDone = ({ outcome, value }: Attempt) => outcome === "ok" && !value.cursor;

/** Whether the attempt was under way at `tick`, or had failed before it and so may still take effect. */
export const mayAct = ({ from, until, outcome }: Attempt, tick: number) =>
  from < tick && (tick < until || !["ok", "precondition_failed"].includes(outcome));
