import { Annotation, DeltaChannel, END, interrupt, START, StateGraph } from "@langchain/langgraph";
import { createHarness } from "../../../src/agents/index.ts";
import { HaversackSaver } from "../../../src/agents/langgraph/index.ts";

export const ALICE = { tenant: "acme", user: "alice" };

export const thread = (thread_id = "t1", owner = ALICE) => ({
  configurable: { ...owner, thread_id },
  recursionLimit: 5000,
});

export const saverOn = (store, options = {}) => new HaversackSaver(createHarness({ store, ...options }));

export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

const list = () => Annotation({ reducer: (items, more) => items.concat(more), default: () => [] });

export const deltaList = (snapshotFrequency?: number) =>
  new DeltaChannel((items, writes) => items.concat(...writes), { snapshotFrequency });

/** Counts `n` up to `until`, one step each, and adds what `itemAt` gives to `items`. With `pause` it then interrupts. */
export function counter({ items = list(), itemAt = (_: number): unknown => undefined, pause = false } = {}) {
  return new StateGraph(Annotation.Root({ n: Annotation(), until: Annotation(), document: Annotation(), items }))
    .addNode("count", ({ n = 0 }) => ({ n: n + 1, ...(itemAt(n) !== undefined && { items: [itemAt(n)] }) }))
    .addNode("finish", () => (pause ? { document: interrupt("Go on?") } : {}))
    .addEdge(START, "count")
    .addConditionalEdges("count", ({ n, until }) => (n < until ? "count" : "finish"))
    .addEdge("finish", END);
}

/** Runs `inner` as its one node. */
export const around = (inner) =>
  new StateGraph(Annotation.Root({ n: Annotation(), until: Annotation(), document: Annotation() }))
    .addNode("inner", inner.compile())
    .addEdge(START, "inner");

/** Drafts, then researches and asks for approval side by side, the latter in a subgraph, then publishes. */
export function review(ran: string[]) {
  const State = Annotation.Root({ log: list() });
  const step = (name) => () => {
    ran.push(name);
    return { log: [name] };
  };
  const approval = new StateGraph(Annotation.Root({ answer: Annotation() }))
    .addNode("prepare", () => void ran.push("prepare"))
    .addNode("ask", () => ({ answer: interrupt("Publish?") }))
    .addEdge(START, "prepare")
    .addEdge("prepare", "ask")
    .compile();
  return new StateGraph(State)
    .addNode("draft", step("draft"))
    .addNode("research", step("research"))
    .addNode("approve", async () => ({ log: [(await approval.invoke({})).answer] }), { subgraphs: [approval] })
    .addNode("publish", step("publish"))
    .addEdge(START, "draft")
    .addEdge("draft", "research")
    .addEdge("draft", "approve")
    .addEdge(["research", "approve"], "publish");
}
