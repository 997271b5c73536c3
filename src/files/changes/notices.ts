import { type ObjectInfo, OVERWRITE } from "../../bucket/bucket.ts";
import { listPages } from "../../bucket/listing.ts";
import type { Folder } from "../../bucket/scope.ts";
import { toBytes } from "../../contract/bytes.ts";
import { hasCode } from "../../contract/errors.ts";
import { NOTICES, noticeKey, parseNoticeKey } from "../../layout/keys.ts";
import { GRACE_MS, LEASE_CHECK_MS, NOTICE_MS, PUT_LANDS_MS } from "../../layout/times.ts";
import { digestOf } from "../../wire/digest.ts";

// A notice tells other replicas of work that a condition on one key cannot guard. Each has a key of its own, so none
// meets a throttle, and none is taken by another's late DELETE. Of two who each write first and look second, one sees.

/**
 * `write`: a PUT is coming that a missing key or a claim would not stop. `move`: files at this place are about to go,
 * because they were copied. `delete`: claims were made, which the sweep must look for if the notice stays.
 */
export type NoticeKind = "write" | "move" | "delete";

const DEEPEST_PLACE = 12;

/** A path's place starts with the place of each directory that holds it. Paths that differ rarely share one. */
export const placeOf = (path: string): string =>
  path
    .split("/")
    .filter(Boolean)
    .slice(0, DEEPEST_PLACE)
    .map((name) => digestOf(name).slice(0, 6))
    .join("");

/** How long a look at the notices and the session stays good: whoever could spoil it waits as long. */
export const graceIn = ({ bucket }: Folder): number => (bucket.throttlesKeys ? GRACE_MS.throttled : GRACE_MS.other);

export interface Notice {
  readonly key: string;
  /** Resolves once every later listing shows it. */
  readonly posted: Promise<void>;
  /** Whether it will still count when a call that is sent now has landed. */
  isFresh(): boolean;
  /** Stops renewing it, and leaves it to lapse and be swept. */
  abandon(): void;
  /** Removes it, and these other keys in the same request. */
  withdraw(also?: readonly string[]): Promise<void>;
}

/** Posts a notice, and renews it until it is withdrawn or abandoned. */
export function postNotice(folder: Folder, kind: NoticeKind, path: string, text = ""): Notice {
  const { bucket, runtime } = folder;
  const { clock } = runtime;
  const key = noticeKey(kind, placeOf(path), clock.nonce());
  const ended = new AbortController();
  let until = clock.now() + NOTICE_MS;

  async function put(): Promise<void> {
    const sentAt = clock.now();
    await bucket.put(key, toBytes(text), OVERWRITE);
    // Once it has lapsed, others may have gone ahead.
    if (clock.now() < until) until = sentAt + NOTICE_MS;
  }

  const posted = put();
  let writing = posted.catch(() => {});

  async function renew(): Promise<void> {
    await writing;
    while (!ended.signal.aborted) {
      await clock.sleep(2 * LEASE_CHECK_MS, ended.signal);
      if (!ended.signal.aborted) writing = put().catch(() => {});
      await writing;
    }
  }
  if (kind !== "delete") renew();

  return {
    key,
    posted,
    isFresh: () => until - clock.now() >= PUT_LANDS_MS,
    abandon: () => ended.abort(),
    async withdraw(also = []) {
      ended.abort();
      await writing;
      await bucket.delete([key, ...also]).catch(() => {});
    },
  };
}

/** Ends a notice with the work that it told of. It stays if one of that work's calls may still land. */
export async function endNotice(
  notice: Notice | undefined,
  failure?: unknown,
  also?: readonly string[],
): Promise<void> {
  // safeguard: notice-stays
  if (hasCode(failure, "outcome_unknown")) notice?.abandon();
  else await notice?.withdraw(also);
}

export async function listNotices({ bucket }: Folder, kind: NoticeKind): Promise<(ObjectInfo & { place: string })[]> {
  const notices: ObjectInfo[] = [];
  for await (const { objects } of listPages(bucket, { prefix: NOTICES + kind })) notices.push(...objects);
  return notices.map((notice) => ({ ...notice, place: parseNoticeKey(notice.key).place }));
}
