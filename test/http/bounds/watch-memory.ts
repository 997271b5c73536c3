// Loaded into a server that has --expose-gc. On each SIGUSR2 it prints the most MiB that were in use since the last one.

/** Below this, garbage may count too: collecting takes time. */
const EXACT_FROM = 128;

function used() {
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return (heapUsed + arrayBuffers) >> 20;
}

let peak = 0;

setInterval(() => {
  // Buffers are freed a collection later than the objects that held them.
  for (let pass = 0; pass < 2 && used() > Math.max(peak, EXACT_FROM); pass++) globalThis.gc?.();
  peak = Math.max(peak, used());
}, 25).unref();

process.on("SIGUSR2", () => {
  console.log(JSON.stringify({ peak }));
  peak = 0;
});
