import { type AbstractAgent, type AGUIEvent, EventType, type Message, type RunAgentInput } from "@ag-ui/client";
import { digestOf } from "../../wire/digest.ts";
import type { Run } from "../run.ts";
import { RunContext, type RunsOptions } from "../runs/context.ts";
import { atRest, startRun, watchRun } from "../runs/runs.ts";
import { planRun, questionOf, type RunPlan } from "./plan.ts";
import { present, type Viewer } from "./present.ts";
import { agUiMessages, type Extras } from "./protocol.ts";

/** What is needed of an agent. It is structural, so an agent from another copy of `@ag-ui/client` fits too. */
export type Agent = Pick<AbstractAgent, "threadId" | "setMessages" | "setState" | "runAgent" | "abortRun">;

export const contextOf = (run: Run, options: RunsOptions): RunContext<Message, AGUIEvent, Extras> =>
  new RunContext(run, agUiMessages, options);

/** An agent may keep its own memory by thread id, so two users' `t1` must not reach it as one. Some insist on a UUID. */
function privateThreadId({ ids: { tenant, user, session } }: Run): string {
  return digestOf([tenant, user, session]).replace(/(.{8})(.{4}).(.{3}).(.{3})(.{12})/, "$1-$2-4$3-8$4-$5");
}

/** The agent's events, by way of `runAgent`, since `run` would skip its middleware. */
function eventsOf(agent: Agent, input: RunAgentInput, signal: AbortSignal): ReadableStream<AGUIEvent> {
  const { threadId, runId, messages, state, tools, context, forwardedProps, resume } = input;
  signal.throwIfAborted();
  agent.threadId = threadId;
  agent.setMessages(messages);
  agent.setState(state);
  signal.addEventListener("abort", () => agent.abortRun());
  const { readable, writable } = new TransformStream<AGUIEvent, AGUIEvent>();
  const writer = writable.getWriter();
  // Writes fail only once nobody reads any more.
  const emit = (event: AGUIEvent): Promise<void> => writer.write(event).catch(() => {});
  let written = emit({ type: EventType.RUN_STARTED, threadId, runId });
  written = emit({ type: EventType.STATE_SNAPSHOT, snapshot: state });
  function onEvent({ event }: { event: { type: string } }): void {
    // The agent's own start may carry the whole transcript again.
    if (event.type !== EventType.RUN_STARTED) written = emit(event as AGUIEvent);
  }
  agent
    .runAgent({ runId, tools, context, forwardedProps, resume }, { onEvent })
    .then(() => writer.close())
    // Aborting drops what is queued, so it waits for that to be read.
    .catch((error: unknown) => written.then(() => writer.abort(error)));
  return readable;
}

/** Runs an agent on the stored thread and what `input` adds to it, and records the run. */
export async function recordRun(
  run: Run,
  options: RunsOptions,
  input: RunAgentInput,
  makeAgent: () => Agent | Promise<Agent>,
): Promise<ReadableStream<AGUIEvent>> {
  let plan: RunPlan | null = null;
  const updates = await startRun(contextOf(run, options), {
    asks: questionOf(input),
    name: input.runId,
    plan(thread) {
      plan = planRun(thread, input);
      return plan;
    },
    async produce({ messages }, signal) {
      const resume = plan?.resume.length ? plan.resume : undefined;
      const stored = { threadId: privateThreadId(run), messages, state: plan?.state, resume };
      return eventsOf(await makeAgent(), { ...input, ...stored }, signal);
    },
  });
  return present(updates, input);
}

/** The thread's messages, state and open interrupts, and its live run to the end if it has one. */
export async function reloadThread(run: Run, options: RunsOptions, viewer: Viewer): Promise<ReadableStream<AGUIEvent>> {
  const context = contextOf(run, options);
  return present((await watchRun(context)) ?? atRest(await context.threads.read()), viewer);
}
