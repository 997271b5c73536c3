// Run as a process: finishes one turn, then hangs in the next until it is killed.
import { run } from "@openai/agents-core";
import { createHarness } from "../../src/agents/index.ts";
import { agentSession } from "../../src/agents/openai-agents/index.ts";
import { diskBucket } from "../../src/bucket/disk/disk.ts";
import { createStore } from "../../src/store.ts";
import { agentOn, obedientModel, orders } from "./obedient-model.ts";

const harness = createHarness({ store: createStore({ bucket: diskBucket(process.argv[2]) }) });
const context = { tenant: "acme", user: "ann", session: "s1" };
const options = { context, session: agentSession(harness, context) };

const first = orders(
  ["file_access_write", { file_name: "trip.md", content: "Oslo" }],
  ["file_memory_write", { file_name: "seat.md", content: "window", description: "Seat wish" }],
);
await run(agentOn(harness), first, options);

const hanging = obedientModel(() => new Promise((resume) => setTimeout(resume, 60_000, console.log("mid-turn"))));
await run(agentOn(harness, hanging), orders(), options);
