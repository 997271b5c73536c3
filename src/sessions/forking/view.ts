import type { SessionView } from "../../bucket/session-view.ts";
import type { SessionFolder } from "../folder.ts";
import { cachedRecord } from "../record/record.ts";
import { hidingFork } from "./hiding.ts";

/** One for each handle on a session. */
export function sessionView(session: SessionFolder): SessionView {
  let looking: Promise<void> | undefined;
  function lookOnce(look: () => Promise<void>): Promise<void> {
    looking ??= look().finally(() => {
      looking = undefined;
    });
    return looking;
  }
  return {
    deletingSince() {
      const seen = cachedRecord(session);
      return seen?.record?.status === "deleting" ? seen.modifiedAt : undefined;
    },
    missingAt() {
      const seen = cachedRecord(session);
      return seen?.etag === undefined ? seen?.seenAt : undefined;
    },
    lookOnce,
    hidingFork: (bucket, look) => hidingFork(session, bucket, () => lookOnce(look)),
  };
}
