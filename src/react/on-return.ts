/** Calls `refresh` when the user or the network comes back, since another tab may have changed things. Returns its undoing. */
export function onReturn(refresh: () => unknown): () => void {
  const listening = new AbortController();
  const listener = (): unknown => document.visibilityState === "visible" && refresh();
  // `visibilitychange` bubbles up to the window.
  for (const event of ["visibilitychange", "focus", "online"])
    window.addEventListener(event, listener, { signal: listening.signal });
  return () => listening.abort();
}
