import { HaversackError } from "../../contract/errors.ts";
import type { HistoryPage, RawLog } from "../../contract/history.ts";
import { type Edit, replay } from "./edits.ts";
import type { LogEnd } from "./log-end.ts";
import type { Packed } from "./packing.ts";
import { backwardParser, type CheckpointRecord, type WritesRecord, weightOf } from "./records.ts";

/** A search for something older reads at least this many lines, and then this many times what it has. */
const FIRST_STRIDE = 256;
const GROWTH = 7;

/** A checkpoint and where it stands. */
export interface Found extends CheckpointRecord {
  /** How many checkpoints follow it. */
  age: number;
  position: number;
  /** The weight of the log from here to its end. */
  weight: number;
}

/** One namespace's log as of one moment, loaded from its end only as far as it is asked about. */
export class Tail {
  readonly #log: RawLog;
  readonly #end: Pick<HistoryPage<string>, "count" | "version">;
  readonly #parse = backwardParser();
  /** All of these are newest first. */
  readonly #checkpoints: Found[] = [];
  readonly #byId = new Map<string, Found>();
  readonly #writes = new Map<string, WritesRecord[]>();
  #first: number;
  #firstLine: string | undefined;
  #weight = 0;

  constructor(log: RawLog, { entries, count, version }: HistoryPage<string>) {
    this.#log = log;
    this.#end = { count, version };
    this.#first = count;
    this.#take(entries);
  }

  /** The checkpoint that `age` others follow. */
  async at(age: number): Promise<Found | undefined> {
    while (age >= this.#checkpoints.length && this.#first > 0) await this.#loadMore();
    return this.#checkpoints[age];
  }

  /** Of a checkpoint that was stored twice, the later. */
  async find(id: string | undefined): Promise<Found | undefined> {
    if (id === undefined) return undefined;
    while (!this.#byId.has(id) && this.#first > 0) await this.#loadMore();
    return this.#byId.get(id);
  }

  /** The values of all of a checkpoint's channels, or of those named. */
  async valuesOf(found: Found, channels = found.values.map(([channel]) => channel)): Promise<Map<string, Packed>> {
    const keyframe = await this.#keyframeOf(found);
    const edits = new Map(channels.map((channel): [string, Edit[]] => [channel, []]));
    for (const { values } of this.#checkpoints.slice(found.age, keyframe.age + 1).reverse()) {
      for (const [channel, edit] of values) edits.get(channel)?.push(edit);
    }
    return new Map([...edits].map(([channel, list]) => [channel, replay(list)]));
  }

  /** A checkpoint's writes, in the order in which they were stored. */
  async writesOf(found: Found): Promise<WritesRecord[]> {
    let oldest: Found | undefined = found;
    while (oldest && oldest.horizon >= found.id) oldest = await this.at(oldest.age + 1);
    return this.#writes.get(found.id)?.toReversed() ?? [];
  }

  async end(): Promise<LogEnd> {
    const { count, version } = this.#end;
    const latest = await this.at(0);
    const named = [latest?.horizon ?? "", latest?.id ?? "", ...this.#writes.keys()];
    const horizon = named.sort().at(-1) ?? "";
    if (!latest) return { version, horizon, lines: 0, weight: 0 };
    const { position, weight } = await this.#keyframeOf(latest);
    return { version, horizon, lines: count - position, weight, values: await this.valuesOf(latest) };
  }

  async #keyframeOf(found: Found): Promise<Found> {
    const position = found.position - found.keyframe;
    await this.#loadFrom(position);
    const keyframe = this.#checkpoints.find((candidate) => candidate.position === position);
    if (keyframe?.keyframe === 0) return keyframe;
    const message = `Entries that the checkpoint ${found.id} builds on were removed from its log. Delete the thread.`;
    throw new HaversackError("damaged", message);
  }

  #loadMore(): Promise<void> {
    return this.#loadFrom(this.#first - Math.max(FIRST_STRIDE, GROWTH * (this.#end.count - this.#first)));
  }

  async #loadFrom(position: number): Promise<void> {
    const from = Math.max(position, 0);
    if (from >= this.#first) return;
    // One line of overlap shows that this is still the same log.
    const { entries } = await this.#log.read({ from, limit: this.#first - from + 1 });
    if (entries.pop() !== this.#firstLine) {
      throw new HaversackError("history_changed", "The thread was deleted while it was read. Read it again.");
    }
    this.#take(entries);
  }

  #take(lines: readonly string[]): void {
    this.#firstLine = lines[0];
    for (const line of lines.toReversed()) {
      this.#first--;
      const record = this.#parse(line);
      if (!record) continue;
      this.#weight += weightOf(record);
      if (record.kind === "writes") {
        const writes = this.#writes.get(record.id) ?? [];
        writes.push(record);
        this.#writes.set(record.id, writes);
        continue;
      }
      const found = { ...record, age: this.#checkpoints.length, position: this.#first, weight: this.#weight };
      this.#checkpoints.push(found);
      if (!this.#byId.has(found.id)) this.#byId.set(found.id, found);
    }
  }
}
