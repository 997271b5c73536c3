import { type Agent, createAgentUIStream, generateId, type ToolSet, type UIMessage, type UIMessageChunk } from "ai";
import type { Harness } from "../harness.ts";
import type { Run, RunIds } from "../run.ts";
import { RunContext, type RunsOptions } from "../runs/context.ts";
import { type Owner, parseBody, refuse } from "../runs/http.ts";
import { atRest, startRun, stopRun, watchRun } from "../runs/runs.ts";
import { readLiveRun } from "../runs/save.ts";
import { parseSubmission, planSubmission } from "./plan.ts";
import { present } from "./present.ts";
import { uiMessages } from "./protocol.ts";
import { callOptions } from "./settings.ts";

/** What a function in place of an agent is given. */
export interface ChatTurn {
  /** The stored thread, the new message included. */
  messages: UIMessage[];
  run: Run;
  /** Aborts when the run is stopped, not when the browser leaves. */
  abortSignal: AbortSignal;
  /** The request's body, with whatever fields your page added. */
  body: Record<string, unknown>;
}

/** A function in place of an agent: it streams the reply to one turn. */
export type Reply = (turn: ChatTurn) => ReadableStream<UIMessageChunk> | Promise<ReadableStream<UIMessageChunk>>;

/** The agent that a chat serves, and the harness that stores it. */
export interface ChatOptions<Tools extends ToolSet = ToolSet> extends RunsOptions {
  harness: Harness;
  /** An agent that takes the ids as its call options, or a function that returns a UI message stream. */
  agent: Agent<RunIds, Tools> | Reply;
}

/** The server's side of `useChat`. A chat's id is its session's. */
export interface Chat {
  /** Answers the `POST` of `useChat`. */
  respond(request: Request, owner: Owner): Promise<Response>;
  /** The messages for `useChat` to start with. A reply that is still being made comes from `resume`. */
  load(ids: RunIds): Promise<UIMessage[]>;
  /** Answers the `GET` of `useChat({ resume: true })`. */
  resume(ids: RunIds): Promise<Response>;
  /** Stops the run on whichever replica has it, and waits until it is saved. False if there was none. */
  stop(ids: RunIds): Promise<boolean>;
}

/** A run may end between a page's `load` and its `resume`, so a reply is replayed for this long after it was saved. */
const RECENT_MS = 60_000;

/**
 * Serves `useChat` from any replica, with streams that survive a reload.
 *
 * @example
 * const chat = createChat({ harness, agent });
 * app.post("/api/chat", (c) => chat.respond(c.req.raw, { tenant: "acme", user: c.var.user }));
 */
export function createChat<Tools extends ToolSet>({ harness, agent, ...options }: ChatOptions<Tools>): Chat {
  const contextOf = (run: Run): RunContext<UIMessage, UIMessageChunk, never> =>
    new RunContext(run, uiMessages, options);

  function replyIn(run: Run): Reply {
    if (typeof agent === "function") return agent;
    const ids = callOptions(harness, run);
    return ({ messages, abortSignal }) =>
      createAgentUIStream({ agent, uiMessages: messages, options: ids, abortSignal });
  }

  async function respond(request: Request, owner: Owner): Promise<Response> {
    const submission = await parseBody(request, parseSubmission);
    const { body, last } = submission;
    const updates = await harness.withSession({ ...owner, session: body.id }, (run) => {
      const reply = replyIn(run);
      return startRun(contextOf(run), {
        asks: last,
        plan: ({ messages }) => planSubmission(messages, submission),
        async produce({ messages }, abortSignal) {
          const stream = await reply({ messages, run, abortSignal, body });
          return named(stream, messages.at(-1) as UIMessage);
        },
      });
    });
    return present(updates, last);
  }

  async function resume(ids: RunIds): Promise<Response> {
    const run = harness.open(ids);
    const context = contextOf(run);
    const live = await watchRun(context);
    if (live) return present(live);
    const saved = await run.session().history().stat();
    const thread =
      saved && run.clock.now() - Date.parse(saved.updatedAt) < RECENT_MS ? await context.threads.read() : undefined;
    return thread?.messages.at(-1)?.role === "assistant"
      ? present(atRest(thread))
      : new Response(null, { status: 204 });
  }

  return {
    respond: (request, owner) => respond(request, owner).catch(refuse),
    resume: (ids) => resume(ids).catch(refuse),
    async load(ids) {
      const context = contextOf(harness.open(ids));
      await readLiveRun(context);
      return (await context.threads.read()).messages;
    },
    stop: async (ids) => stopRun(contextOf(harness.open(ids))),
  };
}

/** Opens the stream with the reply's id, which the SDK leaves empty, and keeps that id to the end. */
function named(stream: ReadableStream<UIMessageChunk>, last: UIMessage): ReadableStream<UIMessageChunk> {
  const messageId = last.role === "assistant" ? last.id : generateId();
  return stream.pipeThrough(
    new TransformStream<UIMessageChunk, UIMessageChunk>({
      start: (out) => out.enqueue({ type: "start", messageId }),
      transform(chunk, out) {
        if (chunk.type !== "start") out.enqueue(chunk);
        else if (chunk.messageMetadata != null) out.enqueue({ ...chunk, messageId });
      },
    }),
  );
}
