import type { RunContext } from "./context.ts";
import type { Lease } from "./lease.ts";
import type { End, Message, Outcome, Thread, Turn, Update } from "./protocol.ts";
import { Recorder } from "./recorder.ts";
import { save } from "./save.ts";

const STOP_POLL_MS = 500;

/** One run on the replica that holds its lease. */
class Driver<M extends Message, E, X> {
  readonly #context: RunContext<M, E, X>;
  readonly #lease: Lease<E>;
  readonly #thread: Thread<M, X>;
  readonly #recorder = new Recorder<E>();
  readonly #agent = new AbortController();
  #outcome: Outcome | undefined;
  /** Does nothing once the browser has left. */
  tell = (_: Update<M, E, X>): void => {};

  constructor(context: RunContext<M, E, X>, lease: Lease<E>, thread: Thread<M, X>) {
    this.#context = context;
    this.#lease = lease;
    this.#thread = thread;
  }

  async run(turn: Turn<M, E, X>): Promise<void> {
    const thread = this.#thread;
    this.tell({ type: "start", thread });
    this.#relay(turn).catch((error: unknown) => this.#fail(error));
    void this.#watchForStop();
    const end = await this.#recordAndSave().catch((error: unknown) => this.#context.report(error));
    if (!end) {
      const stored = await this.#context.threads.read().catch(() => thread);
      return this.tell({ type: "end", thread: stored, outcome: "failed", missed: false });
    }
    this.tell(end);
    await this.#lease.release();
    await this.#lease.remove();
  }

  /** The first reason counts. Nothing waits for the agent, which may ignore its signal. */
  #end(outcome: Outcome): void {
    if (this.#outcome) return;
    this.#outcome = outcome;
    this.#recorder.close();
    if (outcome !== "finished") this.#agent.abort();
  }

  #fail(error: unknown): void {
    if (!this.#outcome) this.#context.report(error);
    this.#end("failed");
  }

  async #relay(turn: Turn<M, E, X>): Promise<void> {
    for await (const event of await turn.produce(this.#thread, this.#agent.signal)) {
      if (this.#outcome) return;
      this.#recorder.add(event);
      this.tell({ type: "events", events: [event] });
    }
    this.#end("finished");
  }

  async #watchForStop(): Promise<void> {
    const { clock } = this.#context;
    for (await clock.sleep(STOP_POLL_MS); !this.#outcome; await clock.sleep(STOP_POLL_MS)) {
      if (await this.#context.isToStop(this.#lease.status).catch(() => false)) this.#end("stopped");
    }
  }

  async #recordAndSave(): Promise<End<M, X>> {
    const lease = this.#lease;
    const thread = this.#thread;
    const base = thread.version;
    let events = this.#recorder.recorded;
    try {
      const rest = await this.#recorder.record(this.#context.clock, lease, base);
      await lease.write({ base, outcome: this.#outcome }, rest);
      events = events.concat(rest);
    } catch (error) {
      // An agent must not go on unrecorded. If the lease still holds, what was recorded is saved.
      this.#end("failed");
      this.#context.report(error);
      await lease.write({ base, outcome: "failed" });
    }
    const saved = await save(this.#context, lease, { thread, events });
    return { type: "end", thread: saved, outcome: lease.status.outcome ?? "failed", missed: false };
  }
}

/** Runs the agent, records it and saves its result, whether or not anyone reads the updates. */
export function drive<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  lease: Lease<E>,
  thread: Thread<M, X>,
  turn: Turn<M, E, X>,
): ReadableStream<Update<M, E, X>> {
  const driver = new Driver(context, lease, thread);
  return new ReadableStream({
    start(viewer) {
      driver.tell = (update) => {
        viewer.enqueue(update);
        if (update.type === "end") viewer.close();
      };
      context.defer(driver.run(turn));
    },
    cancel() {
      driver.tell = () => {};
    },
  });
}
