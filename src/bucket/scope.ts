import type { Limits } from "../contract/limits.ts";
import type { Clock } from "../wire/clock.ts";
import type { Bucket } from "./bucket.ts";
import type { StoreCache } from "./cache.ts";
import type { SessionView } from "./session-view.ts";
import { withPrefix } from "./wrappers/prefix.ts";

/** What the core takes from the process or request that it runs in. */
export interface Runtime {
  readonly clock: Clock;
  readonly cache: StoreCache;
  readonly limits: Limits;
  /** Ring slots for new logs, when not the store's default. */
  readonly ring?: number;
  /** Keeps work alive past the answer. Its failure is ignored, so it must be work that the sweep can redo. */
  defer(work: Promise<unknown>): void;
  /**
   * Reserves memory before it is taken: waits briefly for room, or throws `unavailable`. The bytes are given back by the
   * returned function, or else when the request ends.
   */
  hold(bytes: number): Promise<() => void>;
  /** How many more bucket calls the platform allows this request. */
  callsLeft?(): number;
}

/** A bucket narrowed to one owner: a tenant, a user, a session, a log or a workspace. It can name nothing outside. */
export interface Folder {
  readonly bucket: Bucket;
  /** The whole bucket, for what is kept about an owner outside its folder. */
  readonly root: Bucket;
  /** Where it lies, from the bucket's root. */
  readonly prefix: string;
  readonly runtime: Runtime;
  /** Set if the bucket holds writes back until a policy has been read. Writes share a PUT only if this is the same. */
  readonly heldFor?: string;
  /** The time by the store's own clock, which all replicas share. Asking costs two round trips. */
  storeTime(): Promise<number>;
}

export const subfolder = <T extends Folder>(folder: T, prefix: string): T => ({
  ...folder,
  bucket: withPrefix(folder.bucket, prefix),
  prefix: folder.prefix + prefix,
});

/** The same, for a prefix given from the bucket's root. */
export const folderAt = <T extends Folder>(above: T, prefix: string): T =>
  subfolder(above, prefix.slice(above.prefix.length));

/** The root that a folder lies in. */
export const atRoot = ({ root, runtime, storeTime }: Folder): Folder => ({
  bucket: root,
  root,
  prefix: "",
  runtime,
  storeTime,
});

/** The calls of a write that change the bucket. */
export interface FencedWrite<Result> {
  send(): Promise<Result>;
  /** Whether the result says that something was stored. If this is given, nothing else creates the session. */
  landed?(result: Result): boolean;
  /** Reads the session's record again, beside the calls or after them. "afterwards" also holds back its activation. */
  recheck?: "alongside" | "afterwards";
  /** What is stored counts only under a log's anchor that exists already, so no delete can miss it. */
  anchored?: boolean;
  /**
   * Called when the session was deleted during the write and its id is in use again, so that the fence cannot clear it.
   * Removes what `send` created, and nothing that is not provably its own.
   */
  undo?(result: Result): Promise<void>;
}

/** What to do after a write's first wave: change the bucket, or answer without a change. */
export type NextStep<Result> = FencedWrite<Result> | { answer: Result };

/** Keeps writes out of a session that is being deleted, and marks the session active. */
export interface Fence {
  /** Only writes whose fences have the same key may share a PUT: a pin refuses what another handle may do. */
  readonly key: string;
  /**
   * Runs `read` beside a read of the session's record, and throws `session_deleting` if a delete is under way. It then
   * sends the write that `decide` gives, and answers once the session has confirmed it. `read` runs again if it may have
   * seen an earlier session with this id. With `warm`, a remembered record will do for the first wave.
   */
  write<Found, Result>(
    read: () => Found | Promise<Found>,
    decide: (found: Found) => NextStep<Result> | Promise<NextStep<Result>>,
    warm?: boolean,
  ): Promise<Result>;
  /** Runs beside a read that a write is likely to follow, so that the write is warm. It never fails. */
  prepare(): Promise<void>;
  /** Whether this instance has just seen that the session has no record, so that none of its objects can be missing. */
  isNew(): boolean;
}

/** A read that is refused as a write would be, though it is not activity in the session. */
export const readAdmitted = <Found>(fence: Fence, read: () => Promise<Found>): Promise<Found> =>
  fence.write(read, (answer) => ({ answer }));

export const NO_FENCE: Fence = {
  key: "",
  async write(read, decide) {
    const step = await decide(await read());
    return "answer" in step ? step.answer : step.send();
  },
  prepare: async () => {},
  isNew: () => false,
};

/** All that logs and files get: a folder, and its fence. */
export interface Scope extends Folder {
  /** Removes the copies of a log's text that lie outside it. `log` is its prefix within the session. */
  readonly dropCopies?: (log: string, after: "erasure" | "delete") => Promise<void>;
  /** Absent from a shared workspace. */
  readonly view?: SessionView;
  readonly fence: Fence;
}

/** For a shared workspace, which belongs to no session, and for upkeep, which is not activity in one. */
export const unfenced = <T extends Folder>(folder: T): T & Scope => ({ ...folder, fence: NO_FENCE });
