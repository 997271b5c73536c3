// Every time that safety rests on, in milliseconds. The relations at the end say what each is for.

const SECOND = 1_000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

/** How long a store that throttles keys wants between two writes to one. */
export const KEY_INTERVAL_MS = SECOND;

/** How long one bucket call is repeated: enough to outlast a blip, and an outage is still soon reported as one. */
export const RETRY_MS = 2.5 * SECOND;

/** How long a write keeps trying against other writers. */
export const DEADLINE_MS = 30 * SECOND;

/** How far the clocks of two replicas may differ: a minute, with some to spare. */
export const CLOCK_SKEW_MS = 65 * SECOND;

/** How far a session's recorded activity may lag behind its writes. */
export const ACTIVITY_LAG_MS = 10 * SECOND;

/** A write that lands when the recorded activity is older than this must record it again, however long it took. */
export const LANDING_LAG_MS = 15 * SECOND;

/** How long a commit to a log goes by a remembered record. Setting an expiry that is near waits as long. */
export const RECORD_TRUST_MS = SECOND;

/**
 * A write that is answered this soon after it saw the record need not look again, because a delete waits as long
 * before its last listing. Each is about what a delete takes anyway on such a store.
 */
export const GRACE_MS = { throttled: KEY_INTERVAL_MS, other: SECOND / 4 };

/** How long the right to remove a session's objects lasts, unless it is renewed. */
export const DELETE_LEASE_MS = 30 * SECOND;

/** A DELETE is assumed to land within this time or never, so none is sent with less of a lease left. */
export const DELETE_LANDS_MS = 20 * SECOND;

/** How long writers leave a deleted file's claim alone, so that its DELETE can land. */
export const CLAIM_MS = 25 * SECOND;

/** A file's PUT that got no answer is assumed to land within this time or never. */
export const PUT_LANDS_MS = 2 * MINUTE;

/** How long a notice in a workspace counts, unless it is renewed. */
export const NOTICE_MS = 2.5 * MINUTE;

/** How often the holder checks its lease while a slow DELETE runs. */
export const LEASE_CHECK_MS = 5 * SECOND;

/** How long an instance trusts anything that it has cached. */
export const TRUST_MS = 10 * MINUTE;

/** How long an instance goes by a tenant's policy, from when it asked for it. */
export const POLICY_TRUST_MS = 50 * SECOND;

/** From this age a policy is read again in the background, so that a busy instance never waits for it. */
export const POLICY_RENEW_MS = 40 * SECOND;

/** How often a live tail checks that its token or link still counts. */
export const REVOCATION_CHECK_MS = 5 * SECOND;

/** How long a deleted session's tombstones stay. */
export const TOMBSTONE_MS = HOUR;

/** A fork that has made no step for this long is abandoned, and may be removed. */
export const FORK_IDLE_MS = 10 * MINUTE;

/** An import must commit its parts within this time. */
export const STAGING_MS = 12 * HOUR;

/** A chunk that no log names is deleted at this age, whatever commit it was made for. */
export const ORPHAN_MS = 24 * HOUR;

/** How long one mark in the due list stands for an instance's further writes to the same session or workspace. */
export const MARK_COVERS_MS = MINUTE;

/** By this long after a mark, every write that it stands for has landed or never will. */
export const SETTLE_MS = 5 * MINUTE;

const RELATIONS = {
  "A mark outlasts the writes that it stands for":
    SETTLE_MS > MARK_COVERS_MS + LANDING_LAG_MS + PUT_LANDS_MS + CLOCK_SKEW_MS,
  "The ledger remembers what is gone for longer than a measurement counts":
    TOMBSTONE_MS > TRUST_MS + PUT_LANDS_MS + CLOCK_SKEW_MS,
  "Only a slow write records its activity twice": LANDING_LAG_MS > ACTIVITY_LAG_MS,
  "A revocation ends a live tail within a minute": POLICY_TRUST_MS + REVOCATION_CHECK_MS < MINUTE,
  "A policy is renewed before it lapses": POLICY_TRUST_MS > POLICY_RENEW_MS + REVOCATION_CHECK_MS,
  "A claim outlasts its DELETE": CLAIM_MS > DELETE_LANDS_MS + RETRY_MS,
  "A write outwaits a claim": DEADLINE_MS > CLAIM_MS + 2 * KEY_INTERVAL_MS,
  "A notice outlasts its PUT and the next renewal": NOTICE_MS > PUT_LANDS_MS + 2 * LEASE_CHECK_MS,
  "The sweep takes no notice that counts": TRUST_MS > NOTICE_MS + CLOCK_SKEW_MS,
  "A throttled call is repeated twice": RETRY_MS > 2 * KEY_INTERVAL_MS,
  "A lease outlasts its DELETE and the next check": DELETE_LEASE_MS > DELETE_LANDS_MS + LEASE_CHECK_MS,
  "The sweep takes nothing from a write in flight": TRUST_MS > DEADLINE_MS + CLOCK_SKEW_MS,
  "No writer outlives a tombstone": TOMBSTONE_MS > TRUST_MS + DEADLINE_MS + CLOCK_SKEW_MS,
  "A fork between two steps is not abandoned": FORK_IDLE_MS > DELETE_LEASE_MS + DEADLINE_MS + CLOCK_SKEW_MS,
  "No import can still name an orphan": ORPHAN_MS > STAGING_MS + DEADLINE_MS + CLOCK_SKEW_MS,
};

for (const [relation, holds] of Object.entries(RELATIONS)) if (!holds) throw new Error(`No longer true: ${relation}.`);
