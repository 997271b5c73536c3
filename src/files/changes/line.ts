import type { CacheSection } from "../../bucket/cache.ts";
import type { Folder, Scope } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { EditResult } from "../../contract/files.ts";
import { DEADLINE_MS, KEY_INTERVAL_MS, RETRY_MS } from "../../layout/times.ts";
import { MAX_BATCH, WriteQueue } from "../../wire/queue.ts";
import { tracked, trackingOf } from "../versions/tracking.ts";
import { remembered } from "./memory.ts";
import { type Revision, storeRevisions } from "./revise.ts";

// The calls on one path that meet in this instance, in the order in which they were made.

const MAX_BATCH_BYTES = 4 * 1024 * 1024;

/** A revision, which may share a PUT, or other work on the path, which has its turn alone. */
type Call = { scope: Scope } & ({ revision: Revision } | { revision?: undefined; run(): Promise<unknown> });

interface Line {
  queue: WriteQueue<Call, unknown>;
  /** Settles when the last call in line has; unset when there is none. */
  end?: Promise<unknown>;
}

const queuesOf = ({ runtime }: Folder): CacheSection<Line> => runtime.cache.section("file queue");

/** No call may pass by another's fence, or be noted under another's label. */
const areAlike = (a: Scope, b: Scope): boolean =>
  // safeguard: labels-apart
  a.fence.key === b.fence.key && trackingOf(a)?.label === trackingOf(b)?.label;

/** The revisions at the front of the line. A condition names a stored version, so only the first may have one. */
function chooseBatch(waiting: readonly Call[], leader: Call): Call[] {
  const [first = leader] = waiting;
  // Only its own request can read a stream.
  if (!first.revision || !areAlike(first.scope, leader.scope)) return [leader];
  let bytes = 0;
  const shares = ({ scope, revision }: Call, index: number): boolean => {
    bytes += revision?.content?.length ?? 0;
    if (index === 0) return true;
    if (!revision || revision.ifAbsent || revision.ifVersion !== undefined) return false;
    return index < MAX_BATCH && bytes <= MAX_BATCH_BYTES && areAlike(scope, first.scope);
  };
  const end = waiting.findIndex((call, index) => !shares(call, index));
  return waiting.slice(0, end < 0 ? undefined : end);
}

/** Where a key takes one write a second, calls gather for the rest of that second. */
function awaitThrottle(scope: Scope, path: string): Promise<void> | undefined {
  const { clock } = scope.runtime;
  const wait = (remembered(scope, path)?.storedAt ?? Number.NEGATIVE_INFINITY) + KEY_INTERVAL_MS - clock.now();
  return scope.bucket.throttlesKeys && wait > 0 ? clock.sleep(Math.min(wait, KEY_INTERVAL_MS)) : undefined;
}

async function submit(path: string, call: Call): Promise<unknown> {
  const { scope } = call;
  const { clock, defer } = scope.runtime;
  const line = queuesOf(scope).get(scope.bucket.identity + path) ?? { queue: new WriteQueue() };
  queuesOf(scope).set(scope.bucket.identity + path, line);
  const turn = line.queue.submit(call, {
    clock,
    // A change may wait for other replicas for this long, and must not be overtaken meanwhile.
    // safeguard: keeps-place
    patience: DEADLINE_MS,
    gather: (leader, linger) => leader.revision && (awaitThrottle(scope, path) ?? linger()),
    choose: chooseBatch,
    store(batch, isWanted) {
      const [first = call] = batch;
      if (!first.revision) return Promise.allSettled([first.run()]);
      const revisions = batch.flatMap(({ revision }) => revision ?? []);
      // Each caller's handle is to know that it has changed something.
      const tracking = trackingOf(scope);
      const onChange = (): void => {
        for (const each of batch) trackingOf(each.scope)?.onChange?.();
      };
      return storeRevisions(tracking ? tracked(scope, { ...tracking, onChange }) : scope, path, revisions, (index) =>
        isWanted(batch[index] ?? call),
      );
    },
  });
  // Others may come to depend on this turn, so it must outlive a cancelled request.
  defer(turn);
  line.end = turn;
  const result = await turn.finally(() => {
    if (line.end === turn) line.end = undefined;
  });
  if (result?.status === "fulfilled") return result.value;
  if (result) throw result.reason;
  const message = `The change to "${path}" was handed to a write that never answered. Read before repeating it.`;
  throw new HaversackError("outcome_unknown", message, { path });
}

/** Writes or edits a file, after the calls on its path that were made before. */
export const revise = (scope: Scope, path: string, revision: Revision): Promise<EditResult> =>
  submit(path, { scope, revision }) as Promise<EditResult>;

/** Runs any other change to a path in its turn. */
export const inTurn = <Result>(scope: Scope, path: string, run: () => Promise<Result>): Promise<Result> =>
  submit(path, { scope, run }) as Promise<Result>;

/** Lets a read follow the changes that were asked for before it, unless they take long. */
export async function afterChanges(folder: Folder, path: string): Promise<void> {
  const end = queuesOf(folder).get(folder.bucket.identity + path)?.end;
  if (!end) return;
  const timer = new AbortController();
  await Promise.race([end.catch(() => {}), folder.runtime.clock.sleep(RETRY_MS, timer.signal)]);
  timer.abort();
}
