import { LRUCache } from "lru-cache";
import { digestOf } from "../../wire/digest.ts";
import { joinLines } from "../../wire/jsonl.ts";
import { WriteQueue } from "../../wire/queue.ts";
import { pages } from "../../wire/steps.ts";
import { untilUncontended } from "../contention.ts";
import type { Run } from "../run.ts";
import type { LogEnd, PendingWrite } from "./log-end.ts";
import { encode } from "./log-end.ts";
import { nameOfRun } from "./run.ts";
import { Tail } from "./tail.ts";

const ROOT_LOG = "langgraph";

/** Enough for a step or two. A checkpoint that needs more says exactly how much. */
const FIRST_READ_LINES = 8;

const CACHED_CHARACTERS = 16_000_000;
const QUEUES_KEPT = 4096;

/** Each namespace has a log of its own, so a subgraph's steps never lie between a reader and the root's last. */
export const logOf = (namespace: string): string => (namespace ? `${ROOT_LOG}-${digestOf(namespace)}` : ROOT_LOG);

/** The names of a thread's checkpoint logs, the root's first. */
export async function logsIn(run: Run): Promise<string[]> {
  const names: string[] = [];
  for await (const { logs } of pages((cursor) => run.session().logs({ cursor }))) {
    names.push(...logs.map(({ name }) => name).filter((name) => /^langgraph(-[0-9a-f]{32})?$/.test(name)));
  }
  return names.sort();
}

const keyOf = ({ ids }: Run, log: string): string => JSON.stringify([ids.tenant, ids.user, ids.session, log]);

const sizeOf = ({ values }: LogEnd): number => [...(values?.values() ?? [])].reduce((n, text) => n + text.length, 1000);

/**
 * A graph runs ahead of its saver, and hands over writes at once but checkpoints one at a time. Writes are of no use
 * before their checkpoint, so they wait for it: the log then ends with the latest step and nothing else.
 */
function nextBatch(changes: readonly PendingWrite[]): PendingWrite[] {
  const checkpoints = changes.filter(({ kind }) => kind === "checkpoint");
  const writes = changes.filter(({ kind }) => kind === "writes");
  const ids = (some: PendingWrite[]): string[] => some.map(({ id }) => id).sort();
  const upTo = ids(checkpoints).at(-1) ?? ids(writes)[0] ?? "";
  return [...checkpoints, ...writes.filter(({ id }) => id <= upTo)];
}

/** Reads and writes checkpoint logs. What it remembers of one saves a read, and each write checks that it still holds. */
export class CheckpointLogs {
  readonly #ends = new LRUCache<string, LogEnd>({ maxSize: CACHED_CHARACTERS, sizeCalculation: sizeOf });
  /** The changes of one step share a commit, over HTTP too. */
  readonly #queues = new LRUCache<string, WriteQueue<PendingWrite, void>>({ max: QUEUES_KEPT });

  async read(run: Run, log: string, lines = FIRST_READ_LINES): Promise<Tail> {
    const { raw } = run.session().history(log);
    return new Tail(raw, await raw.read({ last: lines + (this.#ends.get(keyOf(run, log))?.lines ?? 0) }));
  }

  /** Prepares for the writes that tend to follow a read. */
  async remember(run: Run, log: string, tail: Tail): Promise<LogEnd> {
    const end = await tail.end();
    this.#ends.set(keyOf(run, log), end);
    return end;
  }

  /** Resolves once the change is stored, even if the commit that this caller led never answers and is overtaken. */
  async write(run: Run, log: string, change: PendingWrite): Promise<void> {
    // A delete may have ended one run and not another, so they share no commit.
    const key = keyOf(run, log) + nameOfRun(run);
    const queue = this.#queues.get(key) ?? new WriteQueue();
    this.#queues.set(key, queue);
    const result = await queue.submit(change, {
      clock: run.clock,
      repeatable: true,
      // A step's checkpoint follows its last writes within the same turn of the event loop.
      gather: () => run.clock.sleep(0),
      choose: nextBatch,
      store: async (batch, isWanted) => {
        const [ending] = await Promise.allSettled([this.#commit(run, log, () => batch.filter(isWanted))]);
        return batch.map(() => ending);
      },
    });
    if (result?.status === "rejected") throw result.reason;
  }

  /** Stores the changes that `wanted` gives at that moment, in one commit. */
  async #commit(run: Run, log: string, wanted: () => PendingWrite[]): Promise<void> {
    const key = keyOf(run, log);
    const history = run.session().history(log);
    let known = this.#ends.get(key);
    await untilUncontended(run.clock, "the thread", async () => {
      const before = known ?? (await this.remember(run, log, await this.read(run, log)));
      known = undefined;
      const { lines, end } = encode(wanted(), before);
      // An import is an append without a limit on its size.
      const { version } = await history.import(joinLines(lines), { ifVersion: before.version });
      this.#ends.set(key, { ...end, version });
    });
  }
}
