// Two replicas of the service on one bucket. It prints their addresses, and ends when its input does.
import { createApp } from "../../../functions/app.ts";
import { listen } from "../../../src/cli/node-server.ts";
import { memoryBucket } from "../../../src/index.ts";

const bucket = memoryBucket();

async function startReplica() {
  const app = createApp({ bucket, secret: process.env.HAVERSACK_SECRET, log: () => {} });
  return (await listen((request, context) => app.fetch(request, {}, context), "127.0.0.1", 0)).url;
}

console.log(await startReplica(), await startReplica());
process.stdin.on("end", () => process.exit()).resume();
