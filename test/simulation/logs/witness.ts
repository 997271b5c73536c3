import assert from "node:assert";
import { type Span, Timeline } from "../rig/timeline.ts";
import { labelOf, same } from "./entries.ts";
import { THREAD } from "./thread-calls.ts";
import { NO_THREAD, type Thread } from "./thread-model.ts";

/** A log that is missing or deleted has the incarnation "". */
export interface LogState extends Span {
  incarnation: string;
  generation: number;
  entries: readonly string[];
}

export type ThreadState = Thread & Span;

export interface RecordState extends Span {
  time: number;
  status: "missing" | "active" | "deleting" | "deleted";
  title?: string;
  updatedAt?: number;
  expiresAt?: number;
  catalog?: string[];
}

const NO_LOG = { incarnation: "", generation: 0, entries: [] };
const IN_SESSION = /^tenants\/t\/users\/u\/sessions\/(\w+)\/(?:(session\.json)|(?:history|state)\/\w+\/)/;

function extend<T extends Span>(timeline: T[], next: T) {
  timeline[timeline.length - 1].until = next.from;
  timeline.push(next);
}

function threadIn(head, lines: readonly string[], linesIn: (chunk: string) => string[]): Thread {
  const read = ({ chunks = [], lines = [] } = {}) => [...chunks.flatMap(linesIn), ...lines];
  const [entries, kept] = [lines.map(labelOf), read(head.kept).map(labelOf)];
  const branches = read(head.branches).map((line) => JSON.parse(line));
  for (const branch of branches) branch.entries = kept.splice(0, branch.count);
  const pathOf = (branch) =>
    branch
      ? [...pathOf(branches.find(({ id }) => id === branch.parent)).slice(0, branch.position), ...branch.entries]
      : entries;
  const paths = [entries, ...branches.map(pathOf)];
  const values = Object.entries(head.values ?? {}).map(([key, value]) => [
    key.split(":")[1],
    { value: labelOf(read(value)[0]), version: `${head.incarnation}-${value.commit}`, upTo: value.upTo },
  ]);
  return {
    incarnation: head.incarnation,
    generation: head.generation,
    entries,
    tree: Object.fromEntries(paths.flatMap((path) => path.map((entry, at) => [entry, path[at - 1] ?? ""]))),
    values: Object.fromEntries(values),
    journal: read(head.journal).map(labelOf),
    branchIds: branches.map(({ id }) => id),
  };
}

/**
 * Also keeps what each log and record held at every moment.
 * It reads the stored format by itself, sharing no code with the product.
 */
export class Witness extends Timeline {
  /** By the log's prefix. */
  readonly logs = new Map<string, LogState[]>();
  /** What slots held that were written after their log was deleted. */
  readonly strays: LogState[] = [];
  readonly #threads = new Map<string, ThreadState[]>();
  readonly #records = new Map<string, RecordState[]>();

  log(prefix: string) {
    const timeline = this.logs.get(prefix) ?? [{ ...NO_LOG, from: 0, until: Infinity }];
    this.logs.set(prefix, timeline);
    return timeline;
  }

  thread(prefix: string) {
    const timeline = this.#threads.get(prefix) ?? [{ ...NO_THREAD, from: 0, until: Infinity }];
    this.#threads.set(prefix, timeline);
    return timeline;
  }

  record(session: string) {
    const timeline = this.#records.get(session) ?? [{ status: "missing", time: 0, from: 0, until: Infinity }];
    this.#records.set(session, timeline);
    return timeline;
  }

  /** With no `text`, the keys were deleted. */
  saw(keys: readonly string[], text?: string) {
    const span = super.saw(keys, text);
    for (const key of keys) {
      const [prefix, session, isRecord] = IN_SESSION.exec(key) ?? [];
      if (isRecord) {
        const fields = text === undefined ? { status: "missing" } : JSON.parse(text);
        extend(this.record(session), { ...fields, ...span, time: this.time.now });
      } else if (prefix) this.#follow(prefix, span);
      if (text && /head-\d+\.jsonl$/.test(key)) this.#noteStray(prefix, key, span);
    }
    return span;
  }

  /** The newest head of a log that exists, and the keys that the log needs. */
  head(prefix: string) {
    const read = (key: string) => {
      const [manifest, ...tail] = this.current.get(key)?.lines ?? [];
      return manifest === undefined ? [] : [{ ...JSON.parse(manifest), tail, key }];
    };
    const [anchor] = read(`${prefix}head.jsonl`);
    if (!anchor || anchor.commit < 0) return undefined;
    const folder = `${prefix}${anchor.incarnation}/`;
    const others = Array.from({ length: anchor.slots - 1 }, (_, slot) =>
      read(`${prefix}life-${anchor.life}/head-${slot + 1}.jsonl`),
    );
    const ring = [anchor, ...others.flat()];
    const head = ring.reduce((best, slot) => (slot.commit > best.commit ? slot : best));
    const chunks: string[] = head.chunks.map((name: string) => folder + name);
    const beside = [head.journal, head.kept, head.branches, ...Object.values(head.values ?? {})];
    const named = [...head.closedChunks, ...beside.flatMap((sequence) => sequence?.chunks ?? [])];
    return {
      ...head,
      folder,
      chunks,
      keys: [...ring.map(({ key }) => key), ...chunks, ...named.map((name) => folder + name)],
    };
  }

  #noteStray(prefix: string, key: string, span: Span) {
    const [manifest, ...tail] = this.current.get(key).lines;
    const { incarnation, generation, chunks } = JSON.parse(manifest);
    if (incarnation === this.log(prefix).at(-1).incarnation) return;
    const linesIn = (name: string) => this.objects.find((object) => object.key.endsWith(name))?.lines ?? [];
    this.strays.push({ incarnation, generation, entries: [...chunks.flatMap(linesIn), ...tail], ...span });
  }

  #follow(prefix: string, span: Span) {
    const head = this.head(prefix);
    const linesIn = (key: string) => this.current.get(key)?.lines ?? assert.fail(`A live log lacks its chunk ${key}.`);
    const { incarnation, generation, entries } = head
      ? { ...head, entries: [...head.chunks.flatMap(linesIn), ...head.tail] }
      : NO_LOG;
    if (prefix.endsWith(THREAD)) {
      const thread = head ? threadIn(head, entries, (name) => linesIn(head.folder + name)) : NO_THREAD;
      const { from, until, ...known } = this.thread(prefix).at(-1);
      if (JSON.stringify(known) !== JSON.stringify(thread)) extend(this.thread(prefix), { ...thread, ...span });
    }
    const last = this.log(prefix).at(-1);
    if (last.incarnation === incarnation && last.generation === generation && same(last.entries, entries)) return;
    extend(this.log(prefix), { incarnation, generation, entries, ...span });
  }
}
