import { NO_FENCE, type Pass } from "../../bucket/scope.ts";
import type { LogFolder } from "../folder.ts";
import type { Head } from "../format/head.ts";
import { readRing } from "../ring.ts";

/**
 * Gets the session's consent to the commit of `head`, whose PUT is under way.
 *
 * A log is covered once this instance has seen the session active while the log's anchor existed: any later delete
 * must bury that anchor, so a remembered record will do. Until then the record is read, because the log may have been
 * created behind a delete's back.
 */
export async function fenceCommit(log: LogFolder, head: Head, pass: Pass, won: Promise<boolean>): Promise<void> {
  const covered = log.runtime.cache.section<string>("covered");
  if (covered.get(log.bucket.identity) === head.incarnation) await pass.confirm(won);
  else if (head.commit > 0) await pass.recheck(won);
  else if (await won) await pass.recheck();
  if (log.fence !== NO_FENCE && (await won)) covered.set(log.bucket.identity, head.incarnation);
}

/** The same for a write whose receipt is in `head`. If that log has since gone with its session, neither comes back. */
export async function fenceRepeat(log: LogFolder, head: Head, pass: Pass): Promise<void> {
  const stands = readRing(log).then((ring) => ring.head.incarnation === head.incarnation);
  await Promise.all([stands, pass.recheck(stands)]);
}
