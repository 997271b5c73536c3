const REDRAW_MS = 200;

let drawnAt = 0;
let isDrawn = false;

/** Keeps one line of status on a terminal's stderr. `status` holds no names. */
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
