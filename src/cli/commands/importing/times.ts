import type { Session, SessionInfo } from "../../../contract/store.ts";
import { ACTIVITY_LAG_MS, CLOCK_SKEW_MS } from "../../../layout/times.ts";
import { pages } from "../../../wire/steps.ts";

/** When a log began and ended, in milliseconds. */
export interface Span {
  first: number;
  last: number;
}

/** Earlier than this, a number is no time, and a file's time was lost in an archive. */
const EARLIEST = Date.UTC(2000, 0);

/** How many entries at each end are asked for a time. Frameworks put a few without one there. */
const NEAR_END = 20;

const TIME_FIELDS = ["timestamp", "time", "time0", "created_at", "createdAt"];

const isPlausible = (time: number): boolean => time >= EARLIEST && time <= Date.now() + CLOCK_SKEW_MS;

/** Seconds or milliseconds since 1970, or ISO 8601 with an offset. Without one, the zone would be a guess. */
function timeOf(value: unknown): number {
  if (typeof value === "number") return Math.round(value < EARLIEST ? value * 1000 : value);
  const isZoned = typeof value === "string" && /^\d{4}-\d\d-\d\d[T ].+(Z|[+-]\d\d:?\d\d)$/.test(value);
  return isZoned ? Date.parse(value) : Number.NaN;
}

interface Stamp {
  time?: number;
  /** A header's time says nothing of the entries after it. */
  isHeader: boolean;
}

function stampOf(entry: string): Stamp {
  const fields = Object(JSON.parse(entry));
  const time = TIME_FIELDS.map((name) => timeOf(fields[name])).find(isPlausible);
  return { time, isHeader: fields.type === "session" };
}

/** Takes a log's span from its first and last entries, or else from its files. */
export class SpanFinder {
  readonly #start: Stamp[] = [];
  #end: string[] = [];

  add(batch: readonly string[]): void {
    this.#start.push(...batch.slice(0, NEAR_END - this.#start.length).map(stampOf));
    this.#end = [...this.#end, ...batch.slice(-NEAR_END)].slice(-NEAR_END);
  }

  span(modifiedAt: number): Span {
    const ends = this.#end.map(stampOf).flatMap(({ time, isHeader }) => (isHeader ? [] : (time ?? [])));
    const last = ends.length ? Math.max(...ends) : isPlausible(modifiedAt) ? modifiedAt : Date.now();
    return { first: Math.min(last, ...this.#start.flatMap(({ time }) => time ?? [])), last };
  }
}

/** A log as its import left it. */
export interface Imported extends Span {
  log: string;
  version: string;
  /** Whether it holds its files and nothing else. */
  isExact: boolean;
  entries: number;
  added: number;
}

/** Whether the session's last activity was an import of these very logs, which ended before it set the times. */
async function wasCutShort(session: Session, before: SessionInfo, logs: readonly Imported[]): Promise<boolean> {
  if (Date.parse(before.createdAt) <= Math.max(...logs.map(({ last }) => last))) return false;
  let written = 0;
  for await (const page of pages((cursor) => session.logs({ cursor }))) {
    for (const { name, updatedAt } of page.logs) {
      if (!logs.some(({ log, isExact }) => log === name && isExact)) return false;
      written = Math.max(written, Date.parse(updatedAt));
    }
  }
  return Date.parse(before.updatedAt) <= written + ACTIVITY_LAG_MS;
}

/** Dates a session by its files. What it did here before the import, or does during it, still counts as activity. */
export async function keepTimes(session: Session, before: SessionInfo | null, all: readonly Imported[]): Promise<void> {
  const logs = all.filter(({ entries }) => entries > 0);
  if (logs.length === 0) return;
  const own = before && !(await wasCutShort(session, before, logs)) ? before : undefined;
  if (own && logs.every(({ added }) => added === 0)) return;
  const first = Math.min(...logs.map(({ first }) => first), ...(own ? [Date.parse(own.createdAt)] : []));
  const last = Math.max(...logs.map(({ last }) => last), ...(own ? [Date.parse(own.updatedAt)] : []));
  if (Date.now() - first < CLOCK_SKEW_MS) return;
  const times = { createdAt: new Date(first).toISOString(), updatedAt: new Date(last).toISOString() };
  await session.update({ times }, { ifExists: true });
  for (const { log, version } of logs) {
    if ((await session.history(log).stat())?.version !== version) await session.update({}, { ifExists: true });
  }
}
