import { type AGUIEvent, type BaseEvent, EventType, type Message, type RunAgentInput } from "@ag-ui/client";
import { Observable } from "rxjs";
import { HaversackError } from "../../contract/errors.ts";
import { agUiMessages } from "../ag-ui/protocol.ts";
import { type Agent, recordRun, reloadThread } from "../ag-ui/record.ts";
import type { Harness } from "../harness.ts";
import type { RunIds } from "../run.ts";
import { Adapter, RunContext } from "../runs/context.ts";
import { controlsOf, stopRun, type ThreadControls } from "../runs/controls.ts";
import { isRefusal, type Owner, Refusal } from "../runs/http.ts";
import type { RunsOptions } from "../runs/options.ts";

/** The harness that stores a runner's threads, and whose they are. */
export interface RunnerOptions extends RunsOptions<Message> {
  harness: Harness;
  /** Turns the id that `identifyUser` returned into a tenant and a user. By default it is the user. */
  owner?: (ownerId: string) => Owner;
}

/** Names a thread. `ownerId` is the id that the runtime's `identifyUser` returned. */
export interface ThreadRequest {
  threadId: string;
  ownerId?: string;
}

/** CopilotKit's `AgentRunner`, with the same controls as the other chat adapters. */
export interface Runner extends ThreadControls<Message, ThreadRequest> {
  run(request: ThreadRequest & { agent: Agent; input: RunAgentInput }): Observable<BaseEvent>;
  connect(request: ThreadRequest): Observable<BaseEvent>;
  isRunning(request: ThreadRequest): Promise<boolean>;
  stop(request: ThreadRequest & { runId?: string }): Promise<boolean>;
  isThreadAccessible(): boolean;
}

async function refusalOf(error: unknown): Promise<AGUIEvent> {
  if (error instanceof Refusal)
    return { type: EventType.RUN_ERROR, message: (await error.response.text()) || error.message, code: "forbidden" };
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
      .catch(async (error: unknown) => subscriber.next(await refusalOf(error)))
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
  const adapter = new Adapter(agUiMessages, options);
  const controls = controlsOf(adapter, (request: ThreadRequest) => harness.open(idsOf(request)));
  return {
    ...controls,
    run: (request) =>
      observe(async () =>
        harness.withSession(idsOf(request), (run) => recordRun(run, adapter, request.input, () => request.agent)),
      ),
    connect: (request) =>
      observe(async () => {
        const run = harness.open(idsOf(request));
        const viewer = { threadId: request.threadId, runId: run.clock.nonce(), messages: [] };
        return reloadThread(run, adapter, viewer);
      }),
    isRunning: async (request) => (await controls.status(request)).running,
    stop: async (request) => stopRun(new RunContext(adapter, harness.open(idsOf(request))), request.runId),
    // Each owner has thread ids of their own, so no id is ever another's.
    isThreadAccessible: () => true,
  };
}
