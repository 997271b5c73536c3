import { HaversackError } from "../../contract/errors.ts";
import { CLOCK_SKEW_MS, DEADLINE_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import type { Run, RunIds } from "../run.ts";
import { tellRun } from "./audience.ts";
import { type Adapter, type DrainOptions, RunContext } from "./context.ts";
import { busy } from "./http.ts";
import { type PageQuery, readPage } from "./long/pages.ts";
import { WAIT_MS } from "./pace.ts";
import type { Message, Outcome } from "./protocol.ts";
import { alternativesOf, eraseBranch, switchBranch } from "./thread/branches.ts";
import { mayHaveOldRun } from "./thread/format-1.ts";
import { readSettled } from "./thread/settle.ts";
import type { RunValues } from "./thread/values.ts";

/** Whether a thread has a live run, and if not, how its last one ended. */
export interface ThreadStatus {
  running: boolean;
  outcome?: Outcome;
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
  /** Makes this message's branch the thread, keeps what that replaces, and returns the thread's messages. */
  switchBranch(ids: Ids, messageId: string): Promise<M[]>;
  /** Takes this message's branch, and those that hang on it, out of the bucket. */
  eraseBranch(ids: Ids, messageId: string): Promise<void>;
  /** Waits until every run of this replica is saved and its thread is free. Call it before the process exits. */
  drain(options?: DrainOptions): Promise<void>;
}

/** The run's values, once a dead run has been saved. */
export async function pollSettled<M extends Message, E, X>(
  context: RunContext<M, E, X>,
): Promise<RunValues & { oldRun?: { until: number } }> {
  const state = await context.log.poll();
  return state.lease?.lapsed || mayHaveOldRun(state) ? readSettled(context) : state;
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
  return {
    load: async (ids, page) => (await readPage(contextOf(ids), page)).messages,
    stop: async (ids) => stopRun(contextOf(ids)),
    async status(ids) {
      const { lease, oldRun, last } = await pollSettled(contextOf(ids));
      const outcome = last?.value.outcome;
      return lease || oldRun ? { running: true } : { running: false, ...(outcome && { outcome }) };
    },
    branches: async (ids, messageId) => alternativesOf(contextOf(ids), messageId),
    switchBranch: async (ids, messageId) => switchBranch(contextOf(ids), messageId),
    eraseBranch: async (ids, messageId) => eraseBranch(contextOf(ids), messageId),
    drain: (options) => adapter.drain(options),
  };
}
