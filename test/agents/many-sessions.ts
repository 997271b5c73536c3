// Run as a process with --expose-gc: serves 10,000 sessions with one agent, and prints the heap's size as it goes.
import { run } from "@openai/agents-core";
import { createHarness } from "../../src/agents/index.ts";
import { agentSession } from "../../src/agents/openai-agents/index.ts";
import { createCache } from "../../src/bucket/cache.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { createStore } from "../../src/store.ts";
import { systemClock } from "../../src/wire/clock.ts";
import { agentOn, orders } from "./obedient-model.ts";

// The bucket is in this heap too, so it is emptied after each batch. A small cache is full before the first reading.
const bucket = memoryBucket();
const store = createStore({ bucket, cache: createCache(systemClock, 256 * 1024) });
const harness = createHarness({ store, tenant: "acme", user: "ann", tools: ["files"] });
const agent = agentOn(harness);
const input = orders(["file_access_write", { file_name: "notes.md", content: "mine" }]);

async function serve(session: string) {
  const { finalOutput } = await run(agent, input, {
    context: { session },
    session: agentSession(harness, { session }),
  });
  if (!finalOutput.startsWith("Wrote")) throw new Error(finalOutput);
}

for (let served = 0; served < 10_000; ) {
  await Promise.all(Array.from({ length: 100 }, () => serve(`s${served++}`)));
  const { objects } = await bucket.list({ prefix: "tenants/" });
  await bucket.delete(objects.map(({ key }) => key));
  if (served % 2000 > 0) continue;
  globalThis.gc();
  console.log(process.memoryUsage().heapUsed);
}
