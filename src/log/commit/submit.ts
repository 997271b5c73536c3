import { HaversackError } from "../../contract/errors.ts";
import type { Commit } from "../../contract/history.ts";
import { MAX_BATCH, WriteQueue } from "../../wire/queue.ts";
import type { NamedLog } from "../folder.ts";
import { commitAll } from "./batch.ts";
import { type LogWrite, NO_CHANGE } from "./log-write.ts";

const MAX_BATCH_BYTES = 4 * 1024 * 1024;

/** A write, and the key of the fence that it must pass. */
type Queued = LogWrite & { fence: string };

/** The appends at the front of the queue share a commit, if they pass one fence. Any other write has one to itself. */
function chooseBatch(waiting: readonly Queued[], leader: Queued): Queued[] {
  let bytes = 0;
  const shared = waiting.slice(0, MAX_BATCH).filter(({ fence, sharedBytes = Number.POSITIVE_INFINITY }) => {
    bytes += fence === leader.fence ? sharedBytes : Number.POSITIVE_INFINITY;
    return bytes <= MAX_BATCH_BYTES;
  });
  return shared.includes(leader) ? shared : [leader];
}

/** Commits one write. Appends that meet in this instance share a PUT, each with its own answer. */
export async function submit(log: NamedLog, write: LogWrite): Promise<Commit> {
  const { cache, clock, defer } = log.runtime;
  const queues = cache.section<WriteQueue<Queued, Commit>>("log queue");
  const queue = queues.get(log.bucket.identity) ?? new WriteQueue();
  queues.set(log.bucket.identity, queue);
  const turn = queue.submit(
    { ...write, fence: log.fence.key },
    {
      clock,
      gather: (leader, linger) => (leader.sharedBytes === undefined ? undefined : linger()),
      choose: chooseBatch,
      // Once a caller is told to repeat its write, a commit that is still trying must not store it as well.
      store: (batch, isWanted) =>
        commitAll(
          log,
          batch.map((each) => ({ write: { ...each, plan: (head) => (isWanted(each) ? each.plan(head) : NO_CHANGE) } })),
        ),
    },
  );
  // Others may come to depend on this turn, so it must outlive a cancelled request.
  defer(turn);
  const result = await turn;
  if (result?.status === "fulfilled") return result.value;
  if (result) throw result.reason;
  const message = "The write was handed to a commit that never answered. Read before repeating it.";
  throw new HaversackError("outcome_unknown", message, { repeatable: write.identity?.list === "keyed" });
}
