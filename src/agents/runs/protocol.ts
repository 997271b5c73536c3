export interface Message {
  id: string;
}

export interface ThreadContent<M, X> {
  messages: M[];
  extras?: X;
}

export interface Thread<M, X> extends ThreadContent<M, X> {
  version: string;
  extrasVersion?: string;
}

/** How a run ended. A run whose replica died has `failed`. */
export type Outcome = "finished" | "stopped" | "failed";

/** What runs need to know of a framework: its messages `M`, its stream's events `E`, and its thread's extras `X`. */
export interface Protocol<M extends Message, E, X> {
  /** The state document that holds the extras, if the framework has any. */
  document?: string;
  /** The thread after a run that produced these events. If they break off, it closes the calls left open. */
  fold(thread: ThreadContent<M, X>, events: readonly E[]): Promise<ThreadContent<M, X>>;
}

/** What a request changes in a thread before its run starts. */
export interface ThreadChange<M, X> extends ThreadContent<M, X> {
  /** The browser's new messages, which come after `messages`. */
  added: M[];
}

/** One request from a browser. */
export interface Turn<M extends Message, E, X> {
  /** What it asks, as JSON. A request that asks the same as the live run joins that run. */
  asks: unknown;
  /** The browser's own id for the run, by which it may stop it. */
  name?: string;
  /** Null if the thread already holds the answer. Throws to refuse the request. */
  plan(thread: Thread<M, X>): ThreadChange<M, X> | null;
  /** Starts the agent on the stored thread. */
  produce(thread: Thread<M, X>, signal: AbortSignal): Promise<ReadableStream<E>> | ReadableStream<E>;
}

export interface End<M, X> {
  type: "end";
  /** As saved. */
  thread: ThreadContent<M, X>;
  outcome: Outcome;
  /** The viewer did not get every event, and must be brought up to `thread`. */
  missed: boolean;
}

/** What a viewer is told of a run: the thread it started from, its events, and always its end. */
export type Update<M, E, X> =
  { type: "start"; thread: ThreadContent<M, X> } | { type: "events"; events: readonly E[] } | End<M, X>;

/** Results for calls that never got one, so that a model accepts the history. */
export const NO_RESULT = {
  interrupted: "The run was interrupted before this call returned. It may or may not have taken effect.",
  skipped: "The user went on without answering this call.",
};
