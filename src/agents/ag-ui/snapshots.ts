// An agent that was given a summary knows only the thread's end. Its snapshots of the messages say where they start, so
// that they remove nothing before that from the log or from a page, and do not add the summary to either.
import { type AGUIEvent, EventType, type Message } from "@ag-ui/client";
import { SUMMARY_ID } from "../runs/long/summary.ts";
import { idsOf } from "../runs/thread/changes.ts";

/** The event as it is recorded, from an agent that was given `prompt`. */
export function narrowed(event: AGUIEvent, prompt: readonly Message[]): AGUIEvent {
  if (event.type !== EventType.MESSAGES_SNAPSHOT || prompt[0]?.id !== SUMMARY_ID) return event;
  const startsAt = prompt[1]?.id;
  // An agent with a memory of its own may also repeat what was summarised.
  const start = event.messages.findIndex(({ id }) => id === startsAt);
  const messages = event.messages.slice(Math.max(start, 0)).filter(({ id }) => id !== SUMMARY_ID);
  return { ...event, messages, startsAt } as AGUIEvent;
}

/** A recorded event, for someone who held these messages when its run started. */
export function widened(recorded: AGUIEvent, held: readonly Message[]): AGUIEvent {
  if (recorded.type !== EventType.MESSAGES_SNAPSHOT || !("startsAt" in recorded)) return recorded;
  const { startsAt, ...event } = recorded;
  const start = held.findLastIndex(({ id }) => id === startsAt);
  const earlier = start < 0 ? held : held.slice(0, start);
  const ids = idsOf(earlier);
  return { ...event, messages: [...earlier, ...event.messages.filter(({ id }) => !ids.has(id))] };
}
