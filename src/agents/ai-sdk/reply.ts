import { type Agent, generateId, ToolLoopAgent, type ToolSet, type UIMessage, type UIMessageChunk } from "ai";
import type { Streamed } from "../attachments/answer.ts";
import type { Harness } from "../harness.ts";
import type { Run, RunIds } from "../run.ts";
import type { RunContext } from "../runs/context.ts";
import type { AgentControls, TokenUsage, Turn } from "../runs/protocol.ts";
import { planSubmission, reachOf, type Submission } from "./plan.ts";
import { replayable } from "./replay.ts";
import { streamReply } from "./replay-agent.ts";
import { callOptions } from "./settings.ts";

/** What a function in place of an agent is given. */
export interface ChatTurn<Message extends UIMessage = UIMessage> {
  /** The stored thread, the new message included, without what a model would refuse. It may start with a summary. */
  messages: Message[];
  run: Run;
  /** Aborts when the run is stopped, not when the browser leaves. */
  abortSignal: AbortSignal;
  /** The request's body, with whatever fields your page added. */
  body: Record<string, unknown>;
  /** Adds to the usage that `onTurnEnd` gets. Call it after each step, as in `onStepEnd: ({ usage }) => addUsage(usage)`. */
  addUsage(usage: Partial<TokenUsage>): void;
}

/** A function in place of an agent: it streams the reply to one turn. */
export type Reply<Message extends UIMessage = UIMessage> = (
  turn: ChatTurn<Message>,
) => ReadableStream<UIMessageChunk> | Promise<ReadableStream<UIMessageChunk>>;

async function fromAgent(
  agent: Agent<RunIds>,
  options: RunIds,
  messages: UIMessage[],
  { signal, mayAct, addUsage }: AgentControls<UIMessage>,
): Promise<Streamed<UIMessageChunk>> {
  let cause: unknown;
  const chunks = await streamReply(agent, {
    messages,
    options,
    abortSignal: signal,
    // A tool that the provider runs cannot be held back later than this.
    onStepStart: ({ tools = {} }) =>
      Object.values(tools as ToolSet).some(({ type }) => type === "provider") ? mayAct() : undefined,
    onToolExecutionStart: mayAct,
    onStepEnd: ({ usage }) => addUsage(usage),
    // These two keep the SDK's own texts: a model's error may name keys, and a tool's is what the model was told.
    redactToolErrors: false,
    onError(error) {
      cause = error;
      return "An error occurred.";
    },
  });
  return { chunks, cause: () => cause };
}

/** Opens the stream with the reply's id, which the SDK leaves empty, and keeps that id to the end. */
function named(
  { chunks, cause }: Streamed<UIMessageChunk>,
  messageId: string,
  { brokeOff }: AgentControls<UIMessage>,
): ReadableStream<UIMessageChunk> {
  return chunks.pipeThrough(
    new TransformStream<UIMessageChunk, UIMessageChunk>({
      start: (out) => out.enqueue({ type: "start", messageId }),
      transform(chunk, out) {
        if (chunk.type === "error") brokeOff("failed", cause?.() ?? new Error(chunk.errorText));
        if (chunk.type === "abort") brokeOff("stopped");
        if (chunk.type !== "start") out.enqueue(chunk);
        else if (chunk.messageMetadata != null) out.enqueue({ ...chunk, messageId });
      },
    }),
  );
}

/** The turn that a request of `useChat` asks for. */
export function turnOf(
  harness: Harness,
  agent: Agent<RunIds> | Reply,
  { run, attachments }: RunContext<UIMessage, UIMessageChunk, never>,
  submission: Submission,
): Turn<UIMessage, UIMessageChunk, never> {
  const { body, last } = submission;
  // This starts reading the notebook's index, in the same wave as the thread.
  const options = typeof agent === "function" ? run.ids : callOptions(harness, run);

  const newId = generateId();

  function replyId(planned: UIMessage[]): string {
    const end = planned.at(-1);
    return end?.role === "assistant" ? end.id : newId;
  }

  async function stream(messages: UIMessage[], controls: AgentControls<UIMessage>): Promise<Streamed<UIMessageChunk>> {
    if (typeof agent !== "function") return fromAgent(agent, options, messages, controls);
    const { signal: abortSignal, addUsage } = controls;
    return { chunks: await agent({ messages: await replayable(messages), run, abortSignal, body, addUsage }) };
  }

  return {
    asks: structuredClone(last),
    body,
    // Only this kind of agent is known to await its callbacks, and only a reply that goes on can hold an approval.
    startsEarly: agent instanceof ToolLoopAgent && last.role === "user",
    reach: reachOf(submission),
    replyId,
    plan: ({ messages }) => planSubmission(messages, submission),
    produce: async ({ messages }, controls) =>
      named(
        await attachments.answer(controls.condense(messages), (given) => stream(given, controls), {
          mayRepeat: typeof agent !== "function",
        }),
        replyId(messages),
        controls,
      ),
  };
}
