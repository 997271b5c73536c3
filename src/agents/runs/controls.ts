import { HaversackError } from "../../contract/errors.ts";
import type { Changes, ChangesOptions } from "../../contract/versions.ts";
import { CLOCK_SKEW_MS, DEADLINE_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import type { Run, RunIds } from "../run.ts";
import { tellRun } from "./audience.ts";
import { type Adapter, type DrainOptions, RunContext } from "./context.ts";
import { busy } from "./http.ts";
import { type PageQuery, readPage } from "./long/pages.ts";
import { WAIT_MS } from "./pace.ts";
import type { Message, Outcome } from "./protocol.ts";
import { alternativesOf, eraseBranch } from "./thread/branches.ts";
import { mayHaveOldRun } from "./thread/format-1.ts";
import { type Rewound, rewind, switchBranch } from "./thread/rewind.ts";
import { readSettled } from "./thread/settle.ts";
import type { FilesLeft, RunValues } from "./thread/values.ts";
import { changesOf } from "./undo/changes.ts";
import { filesLeftBy, isUnfinished } from "./undo/moves.ts";

/** Whether a thread has a live run, and if not, how its last one ended. */
export interface ThreadStatus {
  running: boolean;
  outcome?: Outcome;
  /** The files that did not follow the last edit, regeneration, rewind or switch, if any. */
  files?: FilesLeft;
}

/** What a host can do with a thread beside answering its turns. `Ids` names the thread. */
export interface ThreadControls<M, Ids = RunIds> {
  /** The thread's messages, or a page of them, oldest first. A reply that is still being made is not among them. */
  load(ids: Ids, page?: PageQuery): Promise<M[]>;
  /** Stops the run on whichever replica has it, and waits until it is saved. False if there was none. */
  stop(ids: Ids): Promise<boolean>;
  /** Whether a run is live, on any replica. It reads no messages. */
  status(ids: Ids): Promise<ThreadStatus>;
  /** The ids of this message and of its alternatives, which edits and regenerations have left, oldest first. */
  branches(ids: Ids, messageId: string): Promise<string[]>;
  /** Makes this message's branch the thread, files included, and keeps what that replaces. */
  switchBranch(ids: Ids, messageId: string): Promise<Rewound<M>>;
  /** Takes thread and files back to before this message. What that removes is kept as a branch. */
  rewind(ids: Ids, messageId: string): Promise<Rewound<M>>;
  /** What this reply did to the files, whether it is in the thread or in a branch. */
  changes(ids: Ids, messageId: string, options?: ChangesOptions): Promise<Changes>;
  /** Takes this message's branch, and those that hang on it, out of the bucket, with their versions of files. */
  eraseBranch(ids: Ids, messageId: string): Promise<void>;
  /** Waits until every run of this replica is saved and its thread is free. Call it before the process exits. */
  drain(options?: DrainOptions): Promise<void>;
}

/** The run's values, once a dead run has been saved. */
export async function pollSettled<M extends Message, E, X>(
  context: RunContext<M, E, X>,
): Promise<RunValues & { oldRun?: { until: number } }> {
  const state = await context.log.poll();
  const isUnsettled = state.lease ? state.lease.lapsed : isUnfinished(state.moves) || mayHaveOldRun(state);
  return isUnsettled ? readSettled(context, { last: 0 }) : state;
}

/** Stops the live run, or only the one of this name, and waits until it is saved. False if there was none. */
export async function stopRun<M extends Message, E, X>(context: RunContext<M, E, X>, name?: string): Promise<boolean> {
  const state = await pollSettled(context);
  if (state.oldRun) throw busy(state.oldRun);
  const live = state.lease?.value;
  if (!live || (name !== undefined && name !== live.name)) return false;
  // safeguard: stop-own-run
  const isLive = ({ lease }: RunValues): boolean => lease?.value.run === live.run;
  await tellRun(context, (audience, now) => (isLive(now) ? { ...audience, stop: true } : undefined), state);
  const unsaved = new TryAgain(
    new HaversackError("unavailable", "The run was told to stop, and is not yet saved."),
    WAIT_MS,
  );
  const wait = async (): Promise<true | TryAgain> => !isLive(await pollSettled(context)) || unsaved;
  return retry(context.clock, wait, context.leaseMs + CLOCK_SKEW_MS + DEADLINE_MS);
}

export function controlsOf<M extends Message, E, X, Ids>(
  adapter: Adapter<M, E, X>,
  open: (ids: Ids) => Run,
): ThreadControls<M, Ids> {
  const contextOf = (ids: Ids): RunContext<M, E, X> => new RunContext(adapter, open(ids));
  async function shown<T extends { messages: M[] }>(
    ids: Ids,
    read: (context: RunContext<M, E, X>) => Promise<T>,
  ): Promise<T> {
    const context = contextOf(ids);
    const found = await read(context);
    return { ...found, messages: await context.attachments.withAddresses(found.messages) };
  }
  return {
    load: async (ids, page) => (await shown(ids, (context) => readPage(context, page))).messages,
    stop: async (ids) => stopRun(contextOf(ids)),
    async status(ids) {
      const { lease, oldRun, last, moves } = await pollSettled(contextOf(ids));
      const outcome = last?.value.outcome;
      return lease || oldRun
        ? { running: true }
        : { running: false, ...(outcome && { outcome }), ...filesLeftBy(moves) };
    },
    branches: async (ids, messageId) => alternativesOf(contextOf(ids), messageId),
    switchBranch: (ids, messageId) => shown(ids, (context) => switchBranch(context, messageId)),
    rewind: (ids, messageId) => shown(ids, (context) => rewind(context, messageId)),
    changes: async (ids, messageId, options) => changesOf(contextOf(ids), messageId, options),
    eraseBranch: async (ids, messageId) => eraseBranch(contextOf(ids), messageId),
    drain: (options) => adapter.drain(options),
  };
}
