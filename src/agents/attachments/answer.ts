import { streamFrom } from "../../wire/streams.ts";
import type { Run } from "../run.ts";
import { type AttachmentFormat, type Filling, filled, type Spot, spotsIn } from "./format.ts";
import type { Reason } from "./notes.ts";
import type { Settings } from "./options.ts";
import { copiesFor, type Item, itemOf, itemsIn, leftOut, withContents } from "./prompt.ts";
import {
  afterAnswer,
  afterFailure,
  barredBy,
  judge,
  likeliest,
  NO_VERDICTS,
  readVerdicts,
  type Verdicts,
  writeVerdicts,
} from "./refusals.ts";
import { idFor, inlineIn, referenceIn } from "./sources.ts";
import { storeInline } from "./storage.ts";

/** An agent's events, and the error behind the last one that tells of a failure, if it is known. */
export interface Streamed<E> {
  chunks: ReadableStream<E>;
  cause?(): unknown;
}

/** A request is sent at most this often: as it is, without the likeliest files, the new ones, and all. */
const MOST_ATTEMPTS = 4;

/** One run of an agent: it is given bytes, and the bytes in its events are stored. */
export class Answer<M extends { id: string }, E> {
  readonly #run: Run;
  readonly #format: AttachmentFormat<M, E>;
  readonly #settings: Settings;
  readonly #messages: M[];
  readonly #start: (messages: M[]) => Promise<Streamed<E>>;
  readonly #mayRepeat: boolean;
  readonly #items: Item[][];
  /** The stored messages whose files the agent is given in another form. */
  readonly #originals: Map<string, M>;
  readonly #kept = new Map<string, string>();
  /** What earlier attempts of this turn were refused with, and those of them that stood out. */
  readonly #withheld = new Set<Item>();
  readonly #blamed: Item[] = [];
  #verdicts: Verdicts = NO_VERDICTS;
  #copies: Promise<Set<string>> | undefined;
  /** The files that the model has been given since it last spoke. */
  #unanswered: Item[] = [];
  #attempt: Streamed<E> | undefined;

  constructor(
    run: Run,
    format: AttachmentFormat<M, E>,
    settings: Settings,
    turn: { messages: M[]; start(messages: M[]): Promise<Streamed<E>>; mayRepeat: boolean },
  ) {
    this.#run = run;
    this.#format = format;
    this.#settings = settings;
    this.#messages = turn.messages;
    this.#start = turn.start;
    this.#mayRepeat = turn.mayRepeat;
    this.#items = itemsIn(format.mapMessage, turn.messages);
    const withFiles = turn.messages.filter((_, at) => this.#items[at]?.length);
    this.#originals = new Map(withFiles.map((message) => [message.id, message]));
  }

  async begin(): Promise<Streamed<E>> {
    if (this.#originals.size) {
      this.#copies = copiesFor(this.#run, this.#items.flat());
      this.#verdicts = await readVerdicts(this.#run);
    }
    await this.#ask().catch((error: unknown) => this.#failed(error).then(() => Promise.reject(error)));
    const events = streamFrom(this.#events()).getReader();
    const chunks = new ReadableStream<E>(
      {
        async pull(out) {
          const { done, value } = await events.read();
          if (done) out.close();
          else out.enqueue(value);
        },
        // A generator that has not begun would not pass this on.
        cancel: (reason) => (this.#attempt?.chunks.locked ? events : this.#attempt?.chunks)?.cancel(reason),
      },
      { highWaterMark: 0 },
    );
    return { chunks, cause: () => this.#attempt?.cause?.() };
  }

  async #ask(): Promise<void> {
    const { mapMessage, mendNotes } = this.#format;
    let messages = this.#messages;
    if (this.#originals.size) {
      const items = this.#items.flat();
      const barred = (item: Item): Reason | undefined =>
        this.#withheld.has(item) ? "refused" : barredBy(this.#verdicts, item);
      const reasons = leftOut(items, this.#settings, barred);
      const terms = { reasons, modelBytes: this.#settings.modelBytes, copies: this.#copies };
      messages = await withContents(this.#run, mapMessage, messages, this.#items, terms);
      this.#unanswered = items.filter((item) => !reasons.has(item));
      if (mendNotes && !this.#mayRepeat && reasons.size) messages = messages.map(mendNotes);
    }
    this.#attempt = await this.#start(messages);
  }

  /** Chooses files to leave out of another attempt. False if none is worth making. */
  #withhold(error: unknown, attempts: number): boolean {
    if (judge(error) === "passing" || attempts === MOST_ATTEMPTS) return false;
    const suspects = attempts < MOST_ATTEMPTS - 1 ? likeliest(this.#unanswered, error) : [];
    const next = suspects.length || judge(error) !== "refusal" ? suspects : this.#unanswered;
    this.#blamed.push(...suspects);
    for (const item of next) this.#withheld.add(item);
    return next.length > 0;
  }

  async *#events(): AsyncGenerator<E> {
    for (let attempts = 1; yield* this.#relay(attempts); attempts++) await this.#ask();
  }

  /** Passes one attempt's events on. Returns true, having passed on none, if another is to take its place. */
  async *#relay(attempts: number): AsyncGenerator<E, boolean> {
    const { chunks, cause } = this.#attempt as Streamed<E>;
    let held: E[] | undefined = this.#mayRepeat && this.#unanswered.length ? [] : undefined;
    try {
      for await (const event of chunks) {
        const kind = this.#format.kindOf(event);
        if (held && kind === "opening") {
          held.push(event);
          continue;
        }
        if (kind === "error") {
          const error = cause?.() ?? event;
          if (held && this.#withhold(error, attempts)) return true;
          await this.#failed(error);
        }
        if (held) yield* held;
        held = undefined;
        if (kind === "speech") await this.#answered();
        yield await this.#withoutBytes(event);
      }
    } catch (error) {
      if (held && this.#withhold(error, attempts)) return true;
      await this.#failed(error);
      throw error;
    }
    yield* held ?? [];
    return false;
  }

  async #note(verdicts: Verdicts | undefined): Promise<void> {
    this.#unanswered = [];
    if (!verdicts) return;
    this.#verdicts = verdicts;
    await writeVerdicts(this.#run, verdicts);
  }

  #answered(): Promise<void> {
    return this.#note(afterAnswer(this.#verdicts, this.#unanswered, this.#blamed.splice(0)));
  }

  async #failed(error: unknown): Promise<void> {
    if (this.#unanswered.length === 0 || judge(error) === "passing") return;
    // A thread's first file may be a tool's result.
    const before = this.#originals.size ? this.#verdicts : await readVerdicts(this.#run).catch(() => this.#verdicts);
    await this.#note(afterFailure(before, this.#unanswered, error));
  }

  async #withoutBytes(given: E): Promise<E> {
    const { mapEvent, mapMessage, restore } = this.#format;
    const event = restore?.(given, this.#originals) ?? given;
    const spots = spotsIn(mapEvent, event);
    if (spots.length === 0) return event;
    // Inline data of an older thread stays where it is.
    const old = new Set([...this.#originals.values()].flatMap((each) => spotsIn(mapMessage, each)).map((s) => s.value));
    const fillings: (Filling | undefined)[] = [];
    for (const spot of spots) fillings.push(old.has(spot.value) ? undefined : await this.#keep(spot));
    return filled(mapEvent, event, fillings);
  }

  /** Several events may carry the same bytes, as a tool's preliminary results or an agent's snapshots do. */
  async #keep(spot: Spot): Promise<Filling | undefined> {
    const inline = referenceIn(spot) ? undefined : inlineIn(spot);
    if (!inline) return undefined;
    const key = `${idFor(inline, "")} ${inline.isBase64} ${inline.contentType}`;
    const url = this.#kept.get(key) ?? (await storeInline(this.#run.session(), inline, this.#run.clock.nonce()));
    if (!this.#kept.has(key)) this.#unanswered.push(itemOf({ value: url }, { isEarlier: false, isNew: true }));
    this.#kept.set(key, url);
    return { url };
  }
}
