import {
  type AbstractAgent,
  type AGUIEvent,
  defaultApplyEvents,
  EventType,
  type Message,
  type RunAgentInput,
} from "@ag-ui/client";
import { from } from "rxjs";
import * as z from "zod";
import { agUiAttachments } from "../attachments/ag-ui.ts";
import { NO_RESULT, type Protocol } from "../runs/protocol.ts";
import { sameJson } from "../runs/thread/changes.ts";
import { closeCalls } from "./calls.ts";
import { agUiExtras, type Extras } from "./extras.ts";
import { widened } from "./snapshots.ts";

/** The messages and state as the client library itself leaves them after these events. */
async function applyEvents(
  messages: Message[],
  state: unknown,
  events: readonly AGUIEvent[],
): Promise<{ messages: Message[]; state: unknown }> {
  const result = { messages, state };
  const holder = { messages } as AbstractAgent;
  const changes = defaultApplyEvents({ state } as RunAgentInput, from(events), holder, [], undefined, {
    coalesce: true,
  });
  await changes.forEach((change) => {
    Object.assign(result, change);
  });
  return result;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** A message that may have been cut off, in a form that a model accepts. */
function mend(message: Message): Message[] {
  if (message.role !== "assistant") return [message];
  const toolCalls = message.toolCalls?.map((call) =>
    isJson(call.function.arguments) ? call : { ...call, function: { ...call.function, arguments: "{}" } },
  );
  return message.content || toolCalls?.length ? [{ ...message, toolCalls }] : [];
}

const text = z.string();
const parts = z.array(z.looseObject({ type: text }));
const call = z.looseObject({ id: text, function: z.looseObject({ name: text, arguments: text }) });

/** As much of a message as the client library and this adapter rely on. Another language may store null for "none". */
const Outline = z.discriminatedUnion("role", [
  z.object({ id: text, role: z.literal("user"), content: z.union([text, parts]) }),
  z.object({ id: text, role: z.literal("assistant"), content: text.nullish(), toolCalls: z.array(call).nullish() }),
  z.object({ id: text, role: z.literal("tool"), content: z.union([text, parts]), toolCallId: text }),
  z.object({ id: text, role: z.literal("activity"), content: z.looseObject({}), activityType: text }),
  z.object({ id: text, role: z.literal(["system", "developer", "reasoning"]), content: text }),
]);

/** A run's events start with a snapshot of its state, so folding them twice gives the same extras. */
export const agUiMessages: Protocol<Message, AGUIEvent, Extras> = {
  attachments: agUiAttachments,
  isMessage: (entry): entry is Message => Outline.safeParse(entry).success,
  userMessage: (id, content) => ({ id, role: "user", content }),
  pagesNeedAnchor: true,
  splitsReplies: true,
  isMilestone: ({ type }) => type === EventType.TOOL_CALL_END || type === EventType.TOOL_CALL_RESULT,
  join(first, second) {
    if (first.type !== EventType.TEXT_MESSAGE_CONTENT && first.type !== EventType.REASONING_MESSAGE_CONTENT)
      return undefined;
    const blank = { delta: undefined, timestamp: undefined };
    if (!sameJson({ ...first, ...blank }, { ...second, ...blank })) return undefined;
    return { ...first, delta: first.delta + (second as typeof first).delta };
  },
  extras: agUiExtras,
  async fold(thread, recorded) {
    const events = recorded.map((event) => widened(event, thread.messages));
    const { messages, state } = await applyEvents(thread.messages, thread.extras?.state ?? {}, events);
    const runId = events.find((event) => event.type === EventType.RUN_STARTED)?.runId;
    const last = events.at(-1);
    if (last?.type === EventType.RUN_FINISHED && last.outcome?.type !== "cancelled") {
      const interrupts = last.outcome?.type === "interrupt" ? last.outcome.interrupts : [];
      return { messages, extras: { state, interrupts, runId, answers: thread.extras?.answers } };
    }
    // Interrupts are open here only if the run died before it had claimed them.
    const interrupts = thread.extras?.interrupts ?? [];
    const stored = new Set(thread.messages.map(({ id }) => id));
    const mended = messages.flatMap((message) => (stored.has(message.id) ? [message] : mend(message)));
    const isOpen = (id: string): boolean => interrupts.some(({ toolCallId }) => toolCallId === id);
    const closed = closeCalls(mended, (id) => (isOpen(id) ? undefined : NO_RESULT.interrupted));
    return { messages: closed, extras: { state, interrupts, runId } };
  },
};
