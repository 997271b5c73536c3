import type { Run } from "../run.ts";
import { Answer, type Streamed } from "./answer.ts";
import type { AttachmentFormat } from "./format.ts";
import { Intake } from "./intake.ts";
import { noteOn } from "./notes.ts";
import { type AttachmentOptions, type Settings, settingsOf } from "./options.ts";
import { withAddresses } from "./page.ts";
import { itemOf } from "./prompt.ts";

/** All that a chat adapter does about attachments in one request. Without a format, it does nothing. */
export class ThreadAttachments<M extends { id: string; role: string }, E> {
  readonly #run: Run;
  readonly #format: AttachmentFormat<M, E> | undefined;
  readonly #settings: Settings;
  readonly #intake: Intake<M> | undefined;

  constructor(run: Run, format: AttachmentFormat<M, E> | undefined, options?: AttachmentOptions | false) {
    this.#run = run;
    this.#format = options === false ? undefined : format;
    this.#settings = settingsOf(options || undefined);
    this.#intake = this.#format && new Intake(run, this.#format.mapMessage, this.#settings);
  }

  /** Takes the bytes out of a request's messages, in place. Throws if the last has too many. */
  receive(messages: readonly (M | undefined)[]): void {
    this.#intake?.receive(messages);
  }

  /** Before each plan: makes the files that the thread already has look as they are stored. */
  recognise(stored: readonly M[]): void {
    this.#intake?.recognise(stored);
  }

  /** Before the turn is stored: stores the files that its messages bring, and puts their references in, in place. */
  async store(planned: readonly M[]): Promise<void> {
    await this.#intake?.store(planned);
  }

  /**
   * Starts the agent on the messages with their bytes, and gives its events with references. `mayRepeat` says that it
   * can be started again if the model refuses a file.
   */
  answer(
    messages: M[],
    start: (messages: M[]) => Promise<Streamed<E>>,
    { mayRepeat = false } = {},
  ): Promise<Streamed<E>> {
    if (!this.#format) return start(messages);
    return new Answer(this.#run, this.#format, this.#settings, { messages, start, mayRepeat }).begin();
  }

  /** The messages with a note in place of each file. */
  asNotes(messages: M[]): M[] {
    const format = this.#format;
    if (!format) return messages;
    const place = { isEarlier: true, isNew: false };
    return messages
      .map((message) => format.mapMessage(message, (spot) => ({ note: noteOn(itemOf(spot, place), "summary") })))
      .map((message) => format.mendNotes?.(message) ?? message);
  }

  /** The messages as a page needs them. */
  async withAddresses(messages: M[]): Promise<M[]> {
    return this.#format ? withAddresses(this.#run, this.#settings, this.#format.mapMessage, messages) : messages;
  }

  /** The events as a page needs them. */
  forPage(events: ReadableStream<E>): ReadableStream<E> {
    const map = this.#format?.mapEvent;
    if (!map) return events;
    return events.pipeThrough(
      new TransformStream<E, E>({
        transform: async (event, page) => {
          // The rest of the reply is worth more than one picture, which a reload brings.
          const [shown] = await withAddresses(this.#run, this.#settings, map, [event]).catch(() => [event]);
          page.enqueue(shown as E);
        },
      }),
    );
  }
}
