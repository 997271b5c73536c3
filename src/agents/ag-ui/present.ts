import { type AGUIEvent, EventType, type Message, omitOptionalNulls, type RunAgentInput } from "@ag-ui/client";
import type { End, ThreadContent, Update, Updates } from "../runs/protocol.ts";
import { idsOf } from "../runs/thread/changes.ts";
import type { Extras } from "./extras.ts";
import { widened } from "./snapshots.ts";
import { OpenSpans } from "./spans.ts";

/** The browser's ids for this stream, and the messages that it has. */
export type Viewer = Pick<RunAgentInput, "threadId" | "runId" | "messages">;

const gistOf = (message: Message | undefined): string => JSON.stringify([message?.id, message?.content]);

/** Turns a run's updates into the events that one browser needs. */
class Presenter {
  readonly #viewer: Viewer;
  readonly #spans = new OpenSpans();
  /** Held back until the run is saved, since a browser takes it as leave to start the next. */
  #ending: AGUIEvent | undefined;
  /** The browser's messages as the run began. */
  #began: Message[] | undefined;

  constructor(viewer: Viewer) {
    this.#viewer = viewer;
  }

  eventsFor(update: Update<Message, AGUIEvent, Extras>): AGUIEvent[] {
    if (update.type === "end") return this.#end(update);
    if (update.type === "start") return this.#start(update.thread);
    const events = update.events.map((event) => widened(event, this.#began ?? []));
    return events.filter((event) => {
      this.#spans.note(event);
      const ends = event.type === EventType.RUN_FINISHED || event.type === EventType.RUN_ERROR;
      this.#ending = ends ? event : undefined;
      return !ends && event.type !== EventType.RUN_STARTED;
    });
  }

  /** Of a thread that was read from its summary on, the browser keeps what it has from before that. */
  #shown({ messages, first }: ThreadContent<Message, Extras>): Message[] {
    if (!first) return messages;
    const [held, ids] = [this.#viewer.messages, idsOf(messages)];
    const start = held.findIndex(({ id }) => ids.has(id));
    return [...held.slice(0, Math.max(start, 0)), ...messages];
  }

  /** Corrects the browser's transcript, if it is not the stored one. */
  #start(thread: ThreadContent<Message, Extras>): AGUIEvent[] {
    const messages = this.#shown(thread);
    this.#began = messages;
    const held = this.#viewer.messages;
    const stored = messages.filter(({ role }) => role !== "activity");
    const differs = held.findIndex((message, index) => gistOf(message) !== gistOf(stored[index]));
    if (differs < 0) return held.length && held.length === stored.length ? [] : [snapshotOf(messages)];
    // A client keeps what it has in its own order, so it must first drop all from the first difference on.
    return [snapshotOf(stored.slice(0, differs)), snapshotOf(messages)];
  }

  #end({ thread, outcome, missed }: End<Message, Extras>): AGUIEvent[] {
    const { threadId, runId } = this.#viewer;
    const finished = { type: EventType.RUN_FINISHED, threadId, runId } as const;
    const ending = this.#ending;
    if (ending?.type === EventType.RUN_FINISHED && outcome === "finished" && !missed)
      return [{ ...ending, ...finished }];

    const { state = {}, interrupts = [] } = thread.extras ?? {};
    const catchUp: AGUIEvent[] = [
      ...this.#spans.closers(),
      ...(this.#began ? [snapshotOf(this.#shown(thread))] : this.#start(thread)),
      { type: EventType.STATE_SNAPSHOT, snapshot: state },
    ];
    if (ending?.type === EventType.RUN_ERROR && outcome !== "stopped") return [...catchUp, ending];
    if (interrupts.length) return [...catchUp, { ...finished, outcome: { type: "interrupt", interrupts } }];
    if (outcome === "stopped") return [...catchUp, { ...finished, outcome: { type: "cancelled" } }];
    if (outcome === "finished" && missed) return [...catchUp, finished];
    return [...catchUp, { type: EventType.RUN_ERROR, message: "The run was interrupted before it finished." }];
  }
}

/** Messages that another language stored may have null where the protocol wants a field left out. */
function snapshotOf(messages: Message[]): AGUIEvent {
  return omitOptionalNulls({ type: EventType.MESSAGES_SNAPSHOT, messages }, "Event");
}

/** One run of the protocol, from `RUN_STARTED` to its end. */
export function present(updates: Updates<Message, AGUIEvent, Extras>, viewer: Viewer): ReadableStream<AGUIEvent> {
  const presenter = new Presenter(viewer);
  const { threadId, runId } = viewer;
  return updates.pipeThrough(
    new TransformStream<Update<Message, AGUIEvent, Extras>, AGUIEvent>({
      start: (browser) => browser.enqueue({ type: EventType.RUN_STARTED, threadId, runId }),
      transform(update, browser) {
        for (const event of presenter.eventsFor(update)) browser.enqueue(event);
      },
    }),
  );
}
