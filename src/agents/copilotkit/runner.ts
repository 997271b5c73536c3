import { type AGUIEvent, type BaseEvent, EventType, type RunAgentInput } from "@ag-ui/client";
import { Observable } from "rxjs";
import { HaversackError } from "../../contract/errors.ts";
import { type Agent, contextOf, recordRun, reloadThread } from "../ag-ui/record.ts";
import type { Harness } from "../harness.ts";
import type { RunIds } from "../run.ts";
import type { RunsOptions } from "../runs/context.ts";
import { isRefusal, type Owner } from "../runs/http.ts";
import { stopRun } from "../runs/runs.ts";
import { readLiveRun } from "../runs/save.ts";

/** The harness that stores a runner's threads, and whose they are. */
export interface RunnerOptions extends RunsOptions {
  harness: Harness;
  /** Turns the id that `identifyUser` returned into a tenant and a user. By default it is the user. */
  owner?: (ownerId: string) => Owner;
}

/** Names a thread. `ownerId` is the id that the runtime's `identifyUser` returned. */
export interface ThreadRequest {
  threadId: string;
  ownerId?: string;
}

/** CopilotKit's `AgentRunner`. */
export interface Runner {
  run(request: ThreadRequest & { agent: Agent; input: RunAgentInput }): Observable<BaseEvent>;
  connect(request: ThreadRequest): Observable<BaseEvent>;
  isRunning(request: ThreadRequest): Promise<boolean>;
  stop(request: ThreadRequest & { runId?: string }): Promise<boolean>;
  isThreadAccessible(): boolean;
}

function refusalOf(error: unknown): AGUIEvent {
  if (!isRefusal(error)) throw error;
  const code = error.code === "run_in_progress" ? "THREAD_ALREADY_RUNNING" : error.code;
  return { type: EventType.RUN_ERROR, message: error.message, code };
}

/** Unsubscribing leaves the stream, and the run behind it goes on. */
function observe(open: () => Promise<ReadableStream<AGUIEvent>>): Observable<BaseEvent> {
  return new Observable((subscriber) => {
    const left = new AbortController();
    const sink = new WritableStream<AGUIEvent>({ write: (event) => subscriber.next(event) });
    open()
      .then((events) => events.pipeTo(sink, { signal: left.signal }))
      .catch((error: unknown) => subscriber.next(refusalOf(error)))
      .then(
        () => subscriber.complete(),
        (error: unknown) => (subscriber.closed ? undefined : subscriber.error(error)),
      );
    return () => left.abort();
  });
}

/**
 * A runner for `CopilotRuntime` that keeps each owner's threads in the bucket, so that any replica serves them.
 *
 * @example
 * const runner = createRunner({ harness: createHarness({ store, tenant: "acme" }) });
 * const runtime = new CopilotRuntime({ agents: { default: agent }, runner, identifyUser });
 */
export function createRunner({ harness, owner = (user) => ({ user }), ...options }: RunnerOptions): Runner {
  function idsOf({ threadId, ownerId }: ThreadRequest): RunIds {
    if (ownerId) return { ...owner(ownerId), session: threadId };
    throw new HaversackError("unauthorized", "This request has no owner. Give CopilotRuntime an `identifyUser`.");
  }
  return {
    run: (request) =>
      observe(async () =>
        harness.withSession(idsOf(request), (run) => recordRun(run, options, request.input, () => request.agent)),
      ),
    connect: (request) =>
      observe(async () => {
        const run = harness.open(idsOf(request));
        const viewer = { threadId: request.threadId, runId: run.clock.nonce(), messages: [] };
        return reloadThread(run, options, viewer);
      }),
    isRunning: async (request) =>
      (await readLiveRun(contextOf(harness.open(idsOf(request)), options))).live !== undefined,
    stop: async (request) => stopRun(contextOf(harness.open(idsOf(request)), options), request.runId),
    // Each owner has thread ids of their own, so no id is ever another's.
    isThreadAccessible: () => true,
  };
}
