import { EMPTY_VERSION, type StoredValue } from "../../../contract/history.ts";
import type { Outcome, TokenUsage } from "../protocol.ts";

/** The right to run on a thread. It exists only while a run does. */
export interface Lease {
  run: string;
  /** A digest of what the request asked. */
  request: string;
  name?: string;
  /** When the lease ends by the holder's clock. It is only for people to read: the store says when it has lapsed. */
  until: number;
  /** The version of the messages that the journal's events continue. */
  base?: string;
  usage: TokenUsage;
  /** In a regeneration: the id of the old answer, which is put back if no new one comes. */
  replaced?: string;
  /** The labels of the old answer's changes to files, which come back with it. */
  undone?: string[];
  /** The label under which the run's changes to files are tracked. */
  label?: string;
}

/** What others ask of the live run. It is apart from the lease, so that the lease has one writer. */
export interface Audience {
  stop?: boolean;
  /** Rises whenever a viewer asks for the events. */
  follows?: number;
  /** How many pages have loaded the thread during the run, and have yet to ask for its stream. */
  loads?: number;
  /** A browser has left its stream, and none has come back since. */
  left?: boolean;
}

/** The run that ended last. A thread from format 1 starts with an empty one, which says that it has been taken over. */
export interface LastRun {
  run?: string;
  outcome?: Outcome;
  endedAt?: number;
  /** Its last events were recorded too, for its followers. They stay until the journal is cleared. */
  isRecorded?: boolean;
}

/** The small values in the head of a thread's log, as of one commit. */
export interface RunValues {
  lease?: StoredValue<Lease>;
  audience?: StoredValue<Audience>;
  last?: StoredValue<LastRun>;
  moves?: StoredValue<Moves>;
}

export const RUN_VALUES = ["lease", "audience", "last", "moves"] satisfies (keyof RunValues)[];

export const NO_USAGE: TokenUsage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };

/** The condition that no run has started, renewed its lease or ended since these values were read. */
export const ifNoRunSince = ({ lease, last }: RunValues): Record<string, string> => ({
  lease: lease?.version ?? EMPTY_VERSION,
  last: last?.version ?? EMPTY_VERSION,
});

export type Step = [action: "undo" | "redo", label: string];

/** What stayed behind when files followed their thread to an earlier point or another branch. */
export interface FilesLeft {
  /** Paths that were left as they are, since someone else had changed them. */
  conflicts: string[];
  /** Replies whose changes could not be undone or made again, each with the error's code, such as `versions_expired`. */
  skipped: { label: string; code: string }[];
}

/** The value "moves". Once it has no steps, it stays only to name what was left, until the thread next changes. */
export interface Moves extends FilesLeft {
  steps: Step[];
}

/** Stands for the log's entries before the position with which it is stored. */
export interface Summary {
  text: string;
  /** Checksums of the ids of the first and the latest users' messages that it covers. */
  asked: number[];
}
