import { type AbstractAgent, type AGUIEvent, EventType, type Message, type RunAgentInput } from "@ag-ui/client";
import { digestOf } from "../../wire/digest.ts";
import { setBytesAside } from "../attachments/ag-ui.ts";
import type { Run } from "../run.ts";
import { type Adapter, RunContext } from "../runs/context.ts";
import { atRest, watchRun } from "../runs/follow.ts";
import { startRun } from "../runs/holder/open.ts";
import type { AgentControls } from "../runs/protocol.ts";
import type { Extras } from "./extras.ts";
import { planRun, questionOf, type RunPlan, reachOf } from "./plan.ts";
import { present, type Viewer } from "./present.ts";
import { narrowed } from "./snapshots.ts";

/** What is needed of an agent. It is structural, so an agent from another copy of `@ag-ui/client` fits too. */
export type Agent = Pick<AbstractAgent, "threadId" | "setMessages" | "setState" | "runAgent" | "abortRun">;

export type AgUiAdapter = Adapter<Message, AGUIEvent, Extras>;

/** An agent may keep its own memory by thread id, so two users' `t1` must not reach it as one. Some insist on a UUID. */
function privateThreadId({ ids: { tenant, user, session } }: Run): string {
  return digestOf([tenant, user, session]).replace(/(.{8})(.{4}).(.{3}).(.{3})(.{12})/, "$1-$2-4$3-8$4-$5");
}

/** A run's last event tells its usage, and how it went. */
function noteEnding(event: AGUIEvent, { addUsage, brokeOff }: AgentControls<Message>): void {
  if (event.type !== EventType.RUN_FINISHED && event.type !== EventType.RUN_ERROR) return;
  for (const usage of event.usage ?? []) addUsage(usage);
  if (event.type === EventType.RUN_ERROR) brokeOff("failed", new Error(event.message, { cause: event }));
  else if (event.outcome?.type === "cancelled") brokeOff("stopped");
}

/** The agent's events, by way of `runAgent`, since `run` would skip its middleware. */
function eventsOf(agent: Agent, input: RunAgentInput, controls: AgentControls<Message>): ReadableStream<AGUIEvent> {
  const { threadId, runId, messages, state, tools, context, forwardedProps, resume } = input;
  const { signal } = controls;
  signal.throwIfAborted();
  agent.threadId = threadId;
  const aside = setBytesAside(messages);
  agent.setMessages(aside.messages);
  agent.setState(state);
  signal.addEventListener("abort", () => agent.abortRun());
  const { readable, writable } = new TransformStream<AGUIEvent, AGUIEvent>();
  const writer = writable.getWriter();
  // Writes fail only once nobody reads any more.
  const emit = (event: AGUIEvent): Promise<void> => writer.write(event).catch(() => {});
  let written = emit({ type: EventType.RUN_STARTED, threadId, runId });
  written = emit({ type: EventType.STATE_SNAPSHOT, snapshot: state });
  let lastType: string | undefined;
  function onEvent({ event }: { event: { type: string } }): void {
    lastType = event.type;
    noteEnding(event as AGUIEvent, controls);
    // The agent's own start may carry the whole transcript again.
    if (event.type !== EventType.RUN_STARTED) written = emit(narrowed(event as AGUIEvent, messages));
  }
  agent
    .runAgent(
      { runId, tools, context, forwardedProps, resume },
      { onEvent, onRunInitialized: ({ input }) => aside.putBack(input) },
    )
    .then(() => {
      if (lastType !== EventType.RUN_FINISHED)
        controls.brokeOff("failed", new Error("The agent's events ended without RUN_FINISHED."));
      return writer.close();
    })
    // Aborting drops what is queued, so it waits for that to be read.
    .catch((error: unknown) => written.then(() => writer.abort(error)));
  return readable;
}

/** Runs an agent on the stored thread and what `input` adds to it, and records the run. */
export async function recordRun(
  run: Run,
  adapter: AgUiAdapter,
  input: RunAgentInput,
  makeAgent: () => Agent | Promise<Agent>,
  headers?: Headers,
): Promise<ReadableStream<AGUIEvent>> {
  let plan: RunPlan | null = null;
  const context = new RunContext(adapter, run);
  const { attachments } = context;
  attachments.receive(input.messages);
  const updates = await startRun(context, {
    asks: structuredClone(questionOf(input)),
    name: input.runId,
    body: input,
    headers,
    reach: reachOf(input),
    plan(thread) {
      plan = planRun(thread, input);
      return plan;
    },
    async produce(_, controls) {
      const resume = plan?.resume.length ? plan.resume : undefined;
      const stored = { threadId: privateThreadId(run), state: plan?.state, resume };
      const { chunks } = await attachments.answer(controls.condense(plan?.prompt ?? []), async (messages) => ({
        chunks: eventsOf(await makeAgent(), { ...input, ...stored, messages }, controls),
      }));
      return chunks;
    },
  });
  return attachments.forPage(present(updates, input));
}

/** The thread's messages, state and open interrupts, and its live run to the end if it has one. */
export async function reloadThread(run: Run, adapter: AgUiAdapter, viewer: Viewer): Promise<ReadableStream<AGUIEvent>> {
  const context = new RunContext(adapter, run);
  const { thread, live } = await watchRun(context);
  return context.attachments.forPage(present(live ?? atRest(thread), viewer));
}
