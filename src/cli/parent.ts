const CHECK_MS = 250;

/** npm and npx send SIGTERM to the shell in between, which may die without passing it on. This passes it on. */
export function terminateWithParent(): void {
  const { ppid } = process;
  const timer = setInterval(() => {
    if (process.ppid === ppid) return;
    clearInterval(timer);
    process.kill(process.pid, "SIGTERM");
  }, CHECK_MS).unref();
}
