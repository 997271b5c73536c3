import type { AttachmentFormat } from "../attachments/format.ts";

export interface Message {
  id: string;
  role: string;
  metadata?: unknown;
}

export interface ThreadContent<M, X> {
  messages: M[];
  extras?: X;
  /** If not 0, the log's entries before this position were left unread. */
  first?: number;
}

/** How a run ended. A run whose replica died has `failed`. */
export type Outcome = "finished" | "stopped" | "failed";

/** The tokens that a run's model calls have used, as far as the agent has reported them. */
export interface TokenUsage {
  inputTokens: number;
  outputTokens: number;
  totalTokens: number;
}

/** What runs need to know of a framework: its messages `M`, its stream's events `E`, and its thread's extras `X`. */
export interface Protocol<M extends Message, E, X> {
  /** Any other entry of the log stays where it is, and is shown neither to the page nor to the model. */
  isMessage(entry: unknown): entry is M;
  /** Whether the event is a tool's call or result, which is recorded without waiting for the next renewal. */
  isMilestone(event: E): boolean;
  /** One event that does what these two neighbours do, if there is one. It keeps the journal small. */
  join(first: E, second: E): E | undefined;
  /** The thread after a run that produced these events. If they break off, it closes the calls left open. */
  fold(thread: ThreadContent<M, X>, events: readonly E[]): Promise<ThreadContent<M, X>>;
  userMessage(id: string, text: string): M;
  /** Whether an edit is placed by the message before it, which a page must therefore hold. */
  pagesNeedAnchor?: boolean;
  /** Whether one reply may be several messages, such as calls, results and text. */
  splitsReplies?: boolean;
  /** Where its messages and events hold files. */
  attachments?: AttachmentFormat<M, E>;
  /** Only for a framework that has extras. */
  extras?: {
    /** The state document in which format 1 kept them. */
    document: string;
    are(value: unknown): value is X;
    /** What is left of them when another branch takes the place of the thread's end. */
    afterSwitch(extras: X): X;
  };
}

/** What a request changes in a thread before its run starts. */
export interface ThreadChange<M, X> extends ThreadContent<M, X> {
  /** An edit or a regeneration: the stored messages, from the first that differs, become a branch. */
  branches?: boolean;
}

/** What an agent is given of its run. */
export interface AgentControls<M = Message> {
  /** Aborts when the run is stopped or has lost its thread. */
  signal: AbortSignal;
  /** Resolves when the turn is stored, the files have followed, and its lease holds. Once the run has ended, it never does. */
  mayAct(): Promise<void>;
  addUsage(usage: Partial<TokenUsage>): void;
  /** What the model gets of these messages: the thread's summary, if it has one, and those that follow it. */
  condense(messages: M[]): M[];
  /** For a stream that says itself that it broke off. It is still read to its end. */
  brokeOff(outcome: "stopped" | "failed", error?: unknown): void;
}

/** The messages that a request names, which tell how far back the thread must be read. */
export interface Reach {
  /** It builds on the latest of these that the thread has. Absent if it only adds a message to whatever is there. */
  anchors?: string[];
  /** The message that it takes for new. */
  brings?: string;
}

/** One request from a browser. */
export interface Turn<M extends Message, E, X> {
  /** What it asks, as JSON. A request that asks the same as the live run joins that run. */
  asks: unknown;
  /** The browser's own id for the run, by which it may stop it. */
  name?: string;
  /** The request's, for its `traceparent`. */
  headers?: Headers;
  /** The request's body, for `beforeTurn`. */
  body: Record<string, unknown>;
  /** Whether the agent awaits `mayAct` before it does anything that lasts, and so may start before the turn is stored. */
  startsEarly?: boolean;
  reach?: Reach;
  /** The id that the reply to these messages will have, if the framework lets that be known. */
  replyId?(planned: M[]): string;
  /** Null if the thread already holds the answer. Throws to refuse the request. */
  plan(thread: ThreadContent<M, X>): ThreadChange<M, X> | null;
  /** Starts the agent on the planned thread. */
  produce(thread: ThreadContent<M, X>, controls: AgentControls<M>): Promise<ReadableStream<E>> | ReadableStream<E>;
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

export type Updates<M, E, X> = ReadableStream<Update<M, E, X>>;

/** Results for calls that never got one, so that a model accepts the history. */
export const NO_RESULT = {
  interrupted: "The run was interrupted before this call returned. It may or may not have taken effect.",
  skipped: "The user went on without answering this call.",
};
