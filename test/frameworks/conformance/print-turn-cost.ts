// Prints a deep-agent turn's bucket calls as JSON lines: npx node test/frameworks/conformance/print-turn-cost.ts
import { turnCosts } from "./turn-cost.ts";

process.env.LANGSMITH_TRACING = "false";
process.env.LANGCHAIN_TRACING_V2 = "false";

for (const ring of [1, 6]) {
  for (const durability of ["async", "exit"] as const) {
    for (const [turn, cost] of Object.entries(await turnCosts(ring, durability))) {
      console.log(JSON.stringify({ ring, durability, turn, ...cost }));
    }
  }
}
