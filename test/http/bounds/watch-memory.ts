// Loaded into a server that has --expose-gc. On each SIGUSR2 it prints its peaks since the last one, in MiB.
const liveBytes = () => process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers;

let peak = { live: 0, rss: 0, stallMs: 0 };
let cpu = process.cpuUsage();

setInterval(() => {
  const { user, system } = process.cpuUsage(cpu);
  peak.stallMs = Math.max(peak.stallMs, Math.round((user + system) / 1000));
  peak.rss = Math.max(peak.rss, process.memoryUsage.rss() >> 20);
  // Buffers are freed a collection later than the objects that held them.
  for (let pass = 0; pass < 2 && liveBytes() >> 20 > Math.max(peak.live, 100); pass++) globalThis.gc?.();
  peak.live = Math.max(peak.live, liveBytes() >> 20);
  cpu = process.cpuUsage();
}, 25).unref();

process.on("SIGUSR2", () => {
  console.log(JSON.stringify({ peak }));
  peak = { live: 0, rss: 0, stallMs: 0 };
});
