/** How the proxy makes MinIO behave. */
export interface Profile {
  /** Milliseconds added to a GET, HEAD or LIST, and to any other request. */
  readMs: number;
  writeMs: number;
  /** For each connection, each way. */
  bytesPerMs?: number;
  /** For each client. Further requests wait. */
  connections?: number;
  /** A PUT that follows another to its key sooner than this gets 429. Failed conditions count as writes. */
  keyIntervalMs?: number;
  /** The share of requests that fail: with 429, 500 or 503, or by losing the answer after the store has acted. */
  faults?: number;
}

/** For setting up, and for rows that count bytes and not time. */
export const UNSHAPED: Profile = { readMs: 0, writeMs: 0 };

export const NEAR: Profile = { readMs: 20, writeMs: 20, bytesPerMs: 50_000, connections: 6 };

export const LIKE_R2: Profile = { ...NEAR, readMs: 80, writeMs: 250, keyIntervalMs: 1000 };
