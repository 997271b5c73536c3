import { type AGUIEvent, enforceOutgoingInput, type Message, type RunAgentInput } from "@ag-ui/client";
import { toBytes } from "../../contract/bytes.ts";
import type { Harness } from "../harness.ts";
import type { Run, RunIds } from "../run.ts";
import { Adapter } from "../runs/context.ts";
import { controlsOf, type ThreadControls } from "../runs/controls.ts";
import { keptAlive, type Owner, parseBody, refuse } from "../runs/http.ts";
import type { RunsOptions } from "../runs/options.ts";
import { agUiMessages } from "./protocol.ts";
import { type Agent, recordRun, reloadThread } from "./record.ts";

/** The agent that threads are served by, and the harness that stores them. */
export interface ThreadsOptions extends RunsOptions<Message> {
  harness: Harness;
  /** Makes the agent for one run. An agent holds its messages, so one object cannot serve two runs. */
  agent: (run: Run) => Agent | Promise<Agent>;
}

/** The server's side of an AG-UI client. A thread's id is its session's. */
export interface Threads extends ThreadControls<Message> {
  /** Answers a `RunAgentInput` with a recorded run. */
  respond(request: Request, owner: Owner): Promise<Response>;
  /** Answers a `RunAgentInput` with the stored thread and its live run, and starts nothing. */
  connect(request: Request, owner: Owner): Promise<Response>;
}

type Serve = (run: Run, input: RunAgentInput) => Promise<ReadableStream<AGUIEvent>>;

function eventStream(events: ReadableStream<AGUIEvent>): Response {
  // Node's TextEncoderStream goes character by character, which takes a second for a long thread's snapshot.
  const frames = new TransformStream<AGUIEvent, Uint8Array>({
    transform: (event, out) => out.enqueue(toBytes(`data: ${JSON.stringify(event)}\n\n`)),
  });
  const headers = { "Content-Type": "text/event-stream", "Cache-Control": "no-store", "X-Accel-Buffering": "no" };
  return new Response(events.pipeThrough(frames), { headers });
}

/**
 * Serves any AG-UI agent from any replica, with threads that reload.
 *
 * @example
 * const threads = createThreads({ harness, agent: () => new HttpAgent({ url: agentUrl }) });
 * app.post("/api/agent", (c) => threads.respond(c.req.raw, { tenant: "acme", user: c.var.user }));
 */
export function createThreads({ harness, agent, ...options }: ThreadsOptions): Threads {
  const adapter = new Adapter(agUiMessages, options);
  async function answer(request: Request, owner: Owner, serve: Serve): Promise<Response> {
    const input = await parseBody(request, (body) => enforceOutgoingInput(body as RunAgentInput));
    return harness.withSession({ ...owner, session: input.threadId }, async (run) =>
      keptAlive(eventStream(await serve(run, input)), run.clock),
    );
  }
  return {
    respond: (request, owner) =>
      answer(request, owner, (run, input) => recordRun(run, adapter, input, () => agent(run), request.headers)).catch(
        refuse,
      ),
    connect: (request, owner) =>
      answer(request, owner, (run, input) => reloadThread(run, adapter, input)).catch(refuse),
    ...controlsOf(adapter, (ids: RunIds) => harness.open(ids)),
  };
}
