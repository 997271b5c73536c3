import type { Chunk } from "../../layout/keys.ts";
import { noReceipts, type Receipts } from "./receipts.ts";
import { EMPTY_SEQUENCE, type Sequence } from "./sequence.ts";

export const FORMAT = 2;

export const SEQUENCES = ["entries", "closed", "journal", "kept", "branches"] as const;

export type SequenceName = (typeof SEQUENCES)[number];

/** A named value in a head. */
export interface HeadValue {
  /** The commit that set it. */
  commit: number;
  /** One line. */
  content: Sequence;
  transient?: boolean;
  upTo?: number;
  /** `writtenAt` is noted by the first later commit that knows a date by the store's clock. */
  lease?: { until: number; duration: number; writtenAt?: number };
}

/** A log as of one commit. A tombstone is the head that the log's next life starts from. */
export interface Head {
  /** The log's original id. */
  name: string;
  /** Rises with each delete, so that a writer can tell whether one has happened. */
  life: number;
  incarnation: string;
  slots: number;
  /** Says where the slots lie. */
  createdInFormat: number;
  /** -1 until the log is created. */
  commit: number;
  /** Rises whenever stored entries are changed or removed. */
  generation: number;
  count: number;
  updatedAt: number;
  entries: Sequence;
  /** Digests of the ids that splices have closed to merges. */
  closed: Sequence;
  /** A run's events. */
  journal: Sequence;
  /** The entries of all branches, one branch after the other. */
  kept: Sequence;
  /** A line for each branch, in the order of `kept`. */
  branches: Sequence;
  /** By space and name. */
  values: Readonly<Record<string, HeadValue>>;
  /** Id fields that merges have used, beyond those that look like one. */
  idFields: readonly string[];
  /** Kept apart, so that writes without an idempotency key never push one out. */
  keyed: Receipts;
  unkeyed: Receipts;
  /** Set by a splice until its removed text has left the bucket. */
  erasing?: { commit: number; at: number };
  /** The last commit that emptied the journal. Older slots hold its events until the ring has gone round. */
  journalClearedBy?: number;
}

export const isLive = (head: Head): boolean => head.commit >= 0;

export const chunksOf = (head: Head): Chunk[] => [
  ...SEQUENCES.flatMap((name) => head[name].chunks),
  ...Object.values(head.values).flatMap(({ content }) => content.chunks),
];

export const chunkKeysOf = (head: Head): Set<string> => new Set(chunksOf(head).map(({ key }) => key));

export function blankHead(life: number, deletedAt: number): Head {
  const receipts = noReceipts(Math.ceil(deletedAt / 1000));
  return {
    name: "",
    life,
    incarnation: "",
    slots: 1,
    createdInFormat: FORMAT,
    commit: -1,
    generation: 0,
    count: 0,
    updatedAt: deletedAt,
    entries: EMPTY_SEQUENCE,
    closed: EMPTY_SEQUENCE,
    journal: EMPTY_SEQUENCE,
    kept: EMPTY_SEQUENCE,
    branches: EMPTY_SEQUENCE,
    values: {},
    idFields: [],
    keyed: receipts,
    unkeyed: receipts,
  };
}
