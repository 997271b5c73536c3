import type { StoredValue } from "../../../contract/history.ts";
import type { RunContext } from "../context.ts";
import { compact } from "../long/compact.ts";
import { condenser } from "../long/summary.ts";
import type { AgentControls, Message, Outcome, Turn, Update, Updates } from "../protocol.ts";
import { isGone, type Thread } from "../thread/log.ts";
import type { Moves } from "../thread/values.ts";
import { type Lease, NO_USAGE } from "../thread/values.ts";
import { moveFiles } from "../undo/mover.ts";
import { type Closed, clearJournal, closeRun } from "./close.ts";
import { Recorder } from "./recorder.ts";

/** One run, on the replica that holds its lease or is about to. */
export class Holder<M extends Message, E, X> {
  readonly #context: RunContext<M, E, X>;
  readonly #produce: () => Promise<ReadableStream<E>>;
  readonly #agent = new AbortController();
  readonly #usage = { ...NO_USAGE };
  /** Tools that wait for leave to act. */
  readonly #held: (() => void)[] = [];
  #stream: Promise<ReadableStream<E>> | undefined;
  /** There is one from the moment that the turn is stored. */
  #recorder: Recorder<M, E, X> | undefined;
  /** In an edit or a regeneration, until the files are as they were before what it replaces. */
  #awaitsFiles = false;
  #brokeOff: Outcome | undefined;
  #outcome: Outcome | undefined;
  #error: unknown;
  /** Does nothing once the browser has left. */
  #tell = (_: Update<M, E, X>): void => {};

  constructor(context: RunContext<M, E, X>, turn: Turn<M, E, X>, planned: Thread<M, E, X>) {
    this.#context = context;
    const controls: AgentControls<M> = {
      signal: this.#agent.signal,
      mayAct: () => this.#mayAct(),
      condense: condenser(context.adapter.protocol, planned),
      addUsage: ({ inputTokens = 0, outputTokens = 0, totalTokens = inputTokens + outputTokens }) => {
        this.#usage.inputTokens += inputTokens;
        this.#usage.outputTokens += outputTokens;
        this.#usage.totalTokens += totalTokens;
      },
      brokeOff: (outcome, error) => {
        if (outcome === "failed") this.#blame(error);
        this.#brokeOff ??= outcome;
      },
    };
    this.#produce = async () => turn.produce(planned, controls);
  }

  /** Starts the agent. Its stream is not read until the turn is stored. */
  start(): Promise<ReadableStream<E>> {
    this.#stream ??= this.#produce();
    this.#stream.catch(() => {});
    return this.#stream;
  }

  /** The turn was not stored. */
  abandon(): void {
    this.#end("failed");
    this.#stream?.then((stream) => stream.cancel()).catch(() => {});
  }

  /** The turn is stored. Runs it to its end and saves it, whether or not anyone reads the updates. */
  drive(thread: Thread<M, E, X>, lease: StoredValue<Lease>, sentAt: number): Updates<M, E, X> {
    const listener = {
      usage: () => ({ ...this.#usage }),
      renewed: () => this.#release(),
      stopped: () => this.#end("stopped"),
      lost: () => this.#end("failed"),
    };
    const recorder = new Recorder(this.#context, listener, lease, sentAt);
    this.#recorder = recorder;
    this.#context.recordLeaving = () => recorder.recordLeaving();
    this.#context.span.stored();
    // safeguard: files-before-tools
    this.#awaitsFiles = thread.moves !== undefined;
    return new ReadableStream({
      start: (viewer) => {
        this.#tell = (update) => {
          viewer.enqueue(update);
          if (update.type === "end") viewer.close();
        };
        this.#context.defer(this.#run(thread, recorder, sentAt));
      },
      cancel: () => {
        this.#tell = () => {};
        recorder.expectFollower();
      },
    });
  }

  #mayAct(): Promise<void> {
    return new Promise((proceed) => {
      this.#held.push(proceed);
      this.#release();
    });
  }

  #release(): void {
    if (this.#awaitsFiles) return;
    // safeguard: tools-wait
    if (this.#recorder?.holdsLease && !this.#outcome) for (const proceed of this.#held.splice(0)) proceed();
  }

  /** The first reason counts. Nothing waits for the agent, which may ignore its signal. */
  #end(outcome: Outcome): void {
    if (this.#outcome) return;
    this.#outcome = outcome;
    this.#recorder?.close();
    if (outcome !== "finished") this.#agent.abort();
  }

  #blame(error: unknown): void {
    if (this.#outcome || this.#error !== undefined || isGone(error)) return;
    this.#error = error;
    this.#context.report(error);
  }

  #fail(error: unknown): void {
    this.#blame(error);
    this.#end("failed");
  }

  async #relay(recorder: Recorder<M, E, X>): Promise<void> {
    if (!this.#stream) await this.#mayAct();
    for await (const event of await this.start()) {
      if (this.#outcome) return;
      recorder.add(event);
      this.#tell({ type: "events", events: [event] });
    }
    this.#end(this.#brokeOff ?? "finished");
  }

  async #moveFiles(intent: StoredValue<Moves>, sentAt: number): Promise<StoredValue<Moves>> {
    const moved = await moveFiles(this.#context, intent, sentAt).catch((error: unknown) => this.#fail(error));
    this.#awaitsFiles = false;
    this.#release();
    return moved ?? intent;
  }

  async #run(thread: Thread<M, E, X>, recorder: Recorder<M, E, X>, sentAt: number): Promise<void> {
    const { adapter } = this.#context;
    this.#tell({ type: "start", thread });
    // A drain is another request, and a Worker lets that resolve this one's promises but not abort its signals.
    let stop = (): void => {};
    void new Promise<void>((resolve) => {
      stop = resolve;
    }).then(() => this.#end("stopped"));
    adapter.stops.add(stop);
    if (adapter.isStopping) stop();
    this.#release();
    const moved = thread.moves && this.#moveFiles(thread.moves, sentAt);
    this.#relay(recorder).catch((error: unknown) => this.#fail(error));
    // An agent must not go on without its lease. What it has produced is saved if the lease turns out to hold.
    await recorder.keep().catch((error: unknown) => this.#fail(error));
    adapter.stops.delete(stop);
    const closed = await this.#save({ ...thread, moves: await moved }, recorder).catch(
      (error: unknown): Closed<M, E, X> => {
        if (isGone(error)) this.#announceGone();
        else this.#context.report(error);
        return { thread, outcome: "failed", saved: false };
      },
    );
    const outcome = closed.saved ? closed.outcome : "failed";
    this.#context.span.close(outcome, this.#usage);
    this.#tell({ type: "end", thread: closed.thread, outcome, missed: false });
    if (closed.saved) this.#context.defer(compact(this.#context, closed.thread));
    if (closed.lingers) await clearJournal(this.#context, closed.lingers);
  }

  async #save(thread: Thread<M, E, X>, recorder: Recorder<M, E, X>): Promise<Closed<M, E, X>> {
    const { lease } = recorder;
    const closed = await closeRun(this.#context, {
      thread: { ...thread, lease },
      lease: { ...lease.value, usage: { ...this.#usage } },
      events: recorder.events(),
      outcome: this.#outcome ?? "failed",
      error: this.#error,
      lastBatch: recorder.lastBatch(),
      isHolder: true,
      changedFiles: this.#context.files.mayHaveChanged(this.#outcome ?? "failed"),
    });
    if (!closed.saved && !closed.thread.lease && !closed.thread.last) this.#announceGone();
    return closed;
  }

  /** The thread was deleted, so no other replica will report the end of its run. */
  #announceGone(): void {
    this.#context.announceEnd({ outcome: "failed", usage: { ...this.#usage }, messages: [], error: this.#error });
  }
}
