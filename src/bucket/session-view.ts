import type { Bucket } from "./bucket.ts";

/** What files and logs may ask about the session that they lie in. */
export interface SessionView {
  /** If the record that was last seen says that a delete is under way: its date, by the store's clock. */
  deletingSince(): number | undefined;
  /** If the session had no record when it was last looked at: when that was. */
  missingAt(): number | undefined;
  /** Runs `look`, which reads the session's record, unless such a look is under way on this handle. */
  lookOnce(look: () => Promise<void>): Promise<void>;
  /**
   * `bucket` for the reads of one call, which find nothing in a fork that is not yet whole. `look` reads the session's
   * record, and runs beside the first of them unless the session was just seen.
   */
  hidingFork(bucket: Bucket, look: () => Promise<void>): Bucket;
}

/** A folder for the reads of one call; see `SessionView.hidingFork`. */
export const hidingFork = <T extends { bucket: Bucket; view?: SessionView }>(
  folder: T,
  look: () => Promise<void>,
): T => (folder.view ? { ...folder, bucket: folder.view.hidingFork(folder.bucket, look) } : folder);
