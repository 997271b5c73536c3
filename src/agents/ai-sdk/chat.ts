import type { Agent, InferUITools, ToolSet, UIDataTypes, UIMessage, UIMessageChunk } from "ai";
import type { Harness } from "../harness.ts";
import type { RunIds } from "../run.ts";
import { Adapter, RunContext } from "../runs/context.ts";
import { controlsOf, type ThreadControls } from "../runs/controls.ts";
import { startRun } from "../runs/holder/open.ts";
import { keptAlive, type Owner, parseBody, refuse } from "../runs/http.ts";
import type { PageQuery } from "../runs/long/pages.ts";
import type { RunsOptions } from "../runs/options.ts";
import { parseSubmission } from "./plan.ts";
import { present } from "./present.ts";
import { uiMessages } from "./protocol.ts";
import { loadThread, noteLeaving, resumeThread } from "./reload.ts";
import { type Reply, turnOf } from "./reply.ts";
import { giveTitle, type Titler } from "./title.ts";
import { type ThreadView, viewOf } from "./view.ts";

/** The messages of an agent with these tools. */
export type MessageOf<Tools extends ToolSet> = UIMessage<unknown, UIDataTypes, InferUITools<Tools>>;

/** The agent that a chat serves, and the harness that stores it. */
export interface ChatOptions<Tools extends ToolSet = ToolSet, Message extends UIMessage = MessageOf<Tools>>
  extends RunsOptions<Message> {
  harness: Harness;
  /** An agent that takes the ids as its call options, or a function that returns a UI message stream. */
  agent: Agent<RunIds, Tools> | Reply<Message>;
  /** Names a thread that has no title, once its first message is stored. That turn's stream ends after it. */
  title?: Titler<Message>;
}

/** The server's side of `useChat`. A chat's id is its session's. */
export interface Chat<Message extends UIMessage = UIMessage> extends ThreadControls<Message> {
  /** Answers the `POST` of `useChat`. */
  respond(request: Request, owner: Owner): Promise<Response>;
  /** The messages for `useChat` to start with. A reply that is still being made comes from `resume`. */
  load(ids: RunIds, page?: PageQuery): Promise<Message[]>;
  /** As `load`, with what a page needs to offer branches, changes and the undoing of a rewind, from the same read. */
  view(ids: RunIds, page?: PageQuery): Promise<ThreadView<Message>>;
  /** Answers the `GET` of `useChat({ resume: true })`. */
  resume(ids: RunIds): Promise<Response>;
}

/**
 * Serves `useChat` from any replica, with streams that survive a reload. Its messages have the types of the agent's tools.
 *
 * @example
 * const chat = createChat({ harness, agent });
 * app.post("/api/chat", (c) => chat.respond(c.req.raw, { tenant: "acme", user: c.var.user }));
 */
export function createChat<Tools extends ToolSet>(options: ChatOptions<Tools>): Chat<MessageOf<Tools>>;
/** The same for your own message type, with its metadata and data parts: `createChat<MyMessage>({ harness, agent })`. */
export function createChat<Message extends UIMessage>(
  options: Omit<ChatOptions<ToolSet, Message>, "agent"> & {
    agent: { version: "agent-v1"; stream(call: never): unknown } | Reply<Message>;
  },
): Chat<Message>;
export function createChat({
  harness,
  agent,
  title,
  ...options
}: RunsOptions<never> & { harness: Harness; agent: unknown; title?: Titler<never> }): Chat {
  const adapter = new Adapter<UIMessage, UIMessageChunk, never>(uiMessages, options as RunsOptions<UIMessage>);

  async function respond(request: Request, owner: Owner): Promise<Response> {
    const submission = await parseBody(request, parseSubmission);
    return harness.withSession({ ...owner, session: submission.body.id }, async (run) => {
      const context = new RunContext(adapter, run);
      context.attachments.receive([submission.previous, submission.last]);
      const turn = turnOf(harness, agent as Agent<RunIds> | Reply, context, submission);
      const updates = await startRun(context, { ...turn, headers: request.headers });
      const { body, last } = submission;
      const isFirst = body.messages.length === 1 && last.role === "user";
      const titled = title && isFirst ? context.defer(giveTitle(run, last, title as Titler)) : undefined;
      // A page lists its threads anew when the stream ends, and should find the title there.
      const shown = titled
        ? updates.pipeThrough(new TransformStream({ flush: async () => void (await titled) }))
        : updates;
      return keptAlive(present(shown, context.attachments, last), run.clock, () => context.defer(noteLeaving(context)));
    });
  }

  async function resume(ids: RunIds): Promise<Response> {
    const context = new RunContext(adapter, harness.open(ids));
    const updates = await resumeThread(context);
    if (!updates) return new Response(null, { status: 204 });
    return keptAlive(present(updates, context.attachments), context.clock, () => context.defer(noteLeaving(context)));
  }

  return {
    respond: (request, owner) => respond(request, owner).catch(refuse),
    resume: (ids) => resume(ids).catch(refuse),
    ...controlsOf(adapter, (ids: RunIds) => harness.open(ids)),
    async load(ids, page) {
      const context = new RunContext(adapter, harness.open(ids));
      return context.attachments.withAddresses((await loadThread(context, page)).messages);
    },
    async view(ids, page) {
      const context = new RunContext(adapter, harness.open(ids));
      const { thread, messages } = await loadThread(context, page, { branches: true });
      return { ...viewOf(thread, messages), messages: await context.attachments.withAddresses(messages) };
    },
  };
}
