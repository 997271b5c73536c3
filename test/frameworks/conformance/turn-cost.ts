import { createStore } from "../../../src/store.ts";
import { meter } from "../../support/meter.ts";
import { deepAgent, say } from "./deep-agent.ts";
import { thread } from "./graphs.ts";

const TURN = [["write_file", { file_path: "/plan.md", content: "Day 1: fjord" }], "It is in plan.md."];

/** The bucket calls of whole deep-agent turns, each of two model calls and one `write_file`. */
export async function turnCosts(ring: number, durability: "async" | "sync" | "exit") {
  const { bucket, waitUntil, measure } = meter();
  const replica = () => deepAgent(createStore({ bucket, ring, waitUntil }), [...TURN, ...TURN]);

  async function turn(agent) {
    const { checkpointer } = agent;
    const saves = { put: 0, putWrites: 0 };
    for (const method of Object.keys(saves)) {
      checkpointer[method] = (...given) => {
        saves[method]++;
        return Object.getPrototypeOf(checkpointer)[method].apply(checkpointer, given);
      };
    }
    const { result: _, ...cost } = await measure(() => agent.invoke(say("Plan a day."), { ...thread(), durability }));
    return { checkpoints: saves.put, writes: saves.putWrites, ...cost };
  }

  const agent = replica();
  return { first: await turn(agent), warm: await turn(agent), cold: await turn(replica()) };
}
