const REDRAW_MS = 200;

let drawnAt = Date.now();
let isDrawn = false;

/** Keeps one line of status on a terminal's stderr. Work that is over at once shows none. `status` holds no names. */
export function showProgress(status: string): void {
  if (!process.stderr.isTTY || Date.now() - drawnAt < REDRAW_MS) return;
  process.stderr.write(`\r\x1b[K${status}`);
  drawnAt = Date.now();
  isDrawn = true;
}

export function clearProgress(): void {
  if (isDrawn) process.stderr.write("\r\x1b[K");
  isDrawn = false;
}
