const pending = new Set<Promise<unknown>>();

/** For a store in this process, so that its clean-up is not timed as part of the next run. */
export function waitUntil(work: Promise<unknown>): void {
  const tracked: Promise<unknown> = Promise.allSettled([work]).then(() => pending.delete(tracked));
  pending.add(tracked);
}

export async function deferredWork(): Promise<void> {
  while (pending.size) await Promise.all(pending);
}
