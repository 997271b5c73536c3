import { type AGUIEvent, EventType } from "@ag-ui/client";

/** What a client insists is ended before a run finishes: the opening event, its closing event, and the field they share. */
const SPANS: [opens: EventType, closes: EventType, field: string][] = [
  [EventType.TEXT_MESSAGE_START, EventType.TEXT_MESSAGE_END, "messageId"],
  [EventType.TOOL_CALL_START, EventType.TOOL_CALL_END, "toolCallId"],
  [EventType.REASONING_START, EventType.REASONING_END, "messageId"],
  [EventType.REASONING_MESSAGE_START, EventType.REASONING_MESSAGE_END, "messageId"],
  [EventType.STEP_STARTED, EventType.STEP_FINISHED, "stepName"],
  [EventType.SUBAGENT_STARTED, EventType.SUBAGENT_FINISHED, "subagentRunId"],
];

/** Keeps track of what a stream has opened, so that it can be ended at any point. */
export class OpenSpans {
  readonly #closers = new Map<string, AGUIEvent>();

  note(event: AGUIEvent): void {
    const fields: Record<string, unknown> = { ...event };
    const type: EventType = event.type === EventType.SUBAGENT_ERROR ? EventType.SUBAGENT_FINISHED : event.type;
    const span = SPANS.find(([opens, closes]) => type === opens || type === closes);
    if (!span) return;
    const [opens, closes, field] = span;
    // Only steps can have the same name in two subagents.
    const key = JSON.stringify([closes, fields[field], field === "stepName" && fields.subagentRunId]);
    if (type !== opens) this.#closers.delete(key);
    else
      this.#closers.set(key, {
        type: closes,
        subagentRunId: fields.subagentRunId,
        [field]: fields[field],
      } as AGUIEvent);
  }

  /** The events that end them, innermost first. */
  closers(): AGUIEvent[] {
    return [...this.#closers.values()].reverse();
  }
}
