import { HaversackError } from "../../contract/errors.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { AttachmentOptions } from "../attachments/options.ts";
import type { Run } from "../run.ts";
import type { Outcome, TokenUsage } from "./protocol.ts";
import type { FilesLeft } from "./thread/values.ts";

/** A turn that is about to be stored and answered. */
export interface TurnStart<M> {
  run: Run;
  /** The thread as it will be, the new message included. With `compact`, what is summarised may be left out. */
  messages: M[];
  /** The request's body, with whatever fields your page added. */
  body: Record<string, unknown>;
}

/** A turn that has ended. */
export interface TurnEnd<M> {
  run: Run;
  outcome: Outcome;
  /** For a run whose replica died: what it had used by its last commit. */
  usage: TokenUsage;
  /** The thread as it was saved. With `compact`, what is summarised may be left out. */
  messages: M[];
  /** Why it failed, if this replica knows. */
  error?: unknown;
  /** In an edit or a regeneration: the files that did not follow the thread, if any. */
  files?: FilesLeft;
}

/** When and how the early part of a long thread is summarised for the model. */
export interface Compaction<M> {
  /** After a turn that leaves more than this many messages beyond the summary, the earlier ones are added to it. */
  threshold: number;
  /** How many of the latest messages then stay as they are, at most; half the threshold by default. */
  keep?: number;
  /** Counts a message as this much and not as 1, so that `threshold` and `keep` can be tokens. */
  measure?: (message: M) => number;
  /** Returns one summary of `previous`, if there is one, and of the messages that follow it. */
  summarize: (part: { run: Run; messages: M[]; previous?: string }) => string | Promise<string>;
}

/** False refuses a turn with 403, and a `Response` is sent in its place. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function that only ever throws returns void.
export type TurnPermission = void | boolean | Response;

/** What every chat adapter takes. `M` is its framework's message. */
export interface RunsOptions<M> {
  /** How long a run that has gone silent keeps its thread, in milliseconds; 15,000 by default. */
  leaseMs?: number;
  /** Bounds on attachments. False leaves their bytes inside the stored messages. */
  attachments?: AttachmentOptions | false;
  /** In a Worker, `waitUntil`: it keeps a run alive after the browser has left. */
  waitUntil?: (work: Promise<unknown>) => void;
  /** Gets the failures that no caller is waiting for, the agent's among them; `console.error` by default. */
  onError?: (error: unknown) => void;
  /**
   * Whether each turn's changes to the session's own workspace are tracked, so that files follow the thread; true by
   * default. "shared" also tracks them where the run's files are those of a scope or of the harness.
   */
  trackFiles?: boolean | "shared";
  /** Gives the model a summary in place of a long thread's early part, which a turn then does not read. */
  compact?: Compaction<M>;
  /** Called before anything is stored or the model starts. To refuse the turn, return false or a `Response`, or throw. */
  beforeTurn?: (turn: TurnStart<M>) => TurnPermission | Promise<TurnPermission>;
  /** Called once a turn is saved, by the replica that saved it. */
  onTurnEnd?: (turn: TurnEnd<M>) => unknown;
}

export function checkCompaction({ threshold = Number.NaN, keep = 0, summarize }: Compaction<never>): void {
  checkInteger("compact.threshold", threshold, 1);
  checkInteger("compact.keep", keep);
  if (keep >= threshold) throw new HaversackError("invalid_request", "compact.keep must be below compact.threshold.");
  if (typeof summarize !== "function")
    throw new HaversackError("invalid_request", "compact.summarize must be a function.");
}
