// A Worker may make 10,000 subrequests, so holder and follower call the bucket less often as they grow old.

import { DEADLINE_MS } from "../../layout/times.ts";

const SECOND = 1_000;
const MINUTE = 60 * SECOND;

/** In milliseconds: the holder's pause between two commits of events, that between its polls, and a follower's. */
// A ring on R2 takes four commits a second, and the closing commit may follow one at once.
const PACES = [
  { upToAge: 30 * SECOND, record: 340, poll: 500, follow: 250 },
  { upToAge: 2 * MINUTE, record: 600, poll: 750, follow: 600 },
  { upToAge: 5 * MINUTE, record: SECOND, poll: SECOND, follow: SECOND },
];
const SLOWEST = { record: 1.5 * SECOND, poll: 1.5 * SECOND, follow: 3 * SECOND };

export const paceAt = (age: number): typeof SLOWEST => PACES.find(({ upToAge }) => age < upToAge) ?? SLOWEST;

/** The share of a lease after which it is renewed. The rest is for a slow or repeated commit. */
export const RENEW_AT = 0.4;

/** The lease to ask for after a commit that took `latency`. One shorter than a commit would run out before it is of use. */
export const leaseAfter = (leaseMs: number, latency: number): number =>
  Math.max(leaseMs, Math.min(Math.ceil(3 * latency), DEADLINE_MS));

/** The pause of a request that waits for another replica's run to end. */
export const WAIT_MS = 250;

/** How long the holder records for a follower that has announced itself. The follower does so again before then. */
export const FOLLOWED_MS = MINUTE;

/** The same after its browser has left, so that a page which reloads need not first win a commit. */
export const RELOAD_MS = SECOND;

/** How long followers have to read a run's last events before they are removed. */
export const LINGER_MS = 2 * SECOND;

/** Proxies commonly close a stream that has been silent for half a minute or more. */
export const KEEP_ALIVE_MS = 10 * SECOND;
