import { openRun } from "../../../src/agents/run.ts";
import { Adapter, RunContext } from "../../../src/agents/runs/context.ts";
import { controlsOf, stopRun } from "../../../src/agents/runs/controls.ts";
import { watchRun } from "../../../src/agents/runs/follow.ts";
import { startRun } from "../../../src/agents/runs/holder/open.ts";
import { createStore } from "../../../src/store.ts";
import { begin, send } from "../rig/operation.ts";
import type { Replica } from "../rig/replica.ts";
import type { World } from "../rig/world.ts";
import { protocol, runAgent } from "./agent.ts";

const lastQuestion = (messages) => messages.findLastIndex(({ role }) => role === "user");

/** What each kind of turn makes of the thread. `question` is the message that it brings. */
const PLANS = {
  send: (messages, question) =>
    messages.some((message) => message.id === question.id) ? null : { messages: [...messages, question] },
  regenerate(messages) {
    const kept = messages.slice(0, lastQuestion(messages) + 1);
    return kept.length ? { messages: kept, branches: kept.length < messages.length } : null;
  },
  edit: (messages, question) => (messages.length ? { messages: [question], branches: true } : null),
  goOn: (messages) => (messages.length ? { messages } : null),
  approve(messages) {
    const reply = messages.at(-1);
    return reply?.asks ? { messages: messages.with(-1, { ...reply, asks: false }) } : null;
  },
};

export function callsOf(world: World, replica: Replica) {
  const { random, scenario } = world;
  const metadata = scenario.marks ? undefined : "none";
  const onTurnEnd = ({ messages }) => world.ends.push(messages.at(-1)?.id);
  const adapter = new Adapter(protocol, {
    leaseMs: scenario.leaseMs,
    onTurnEnd,
    onError: (error) => world.errors.push(error),
  });
  const run = openRun(
    { store: createStore(replica.options), clock: replica.clock },
    { tenant: "t", user: "u", session: "s" },
  );
  const context = new RunContext(adapter, run);
  const controls = controlsOf(adapter, () => run);
  const call = (kind: string, work) => send(world, begin(world, { kind }), replica, work);

  /** Reads updates as a browser does, which now and then leaves. */
  async function view(updates, turn?) {
    const seen = { turn, name: turn?.name, words: [], end: undefined };
    world.views.push(seen);
    for await (const update of updates ?? []) {
      if (update.type === "start") seen.name ??= update.thread.lease.value.name;
      if (update.type === "events") seen.words.push(...update.events.map(({ word }) => word));
      if (update.type === "end") seen.end = update;
      if (world.stormy && random.chance(0.05)) break;
    }
  }

  function turnOf(kind: string) {
    const name = `turn-${world.turns.length}.`;
    const turn = {
      kind,
      name,
      startsEarly: kind !== "approve" && random.chance(0.7),
      runs: [],
      plannedOn: [],
      opened: false,
    };
    world.turns.push(turn);
    return call(kind, async () => {
      const updates = await startRun(context, {
        ...turn,
        asks: name,
        body: {},
        plan({ messages }) {
          turn.plan = PLANS[kind](messages, { id: `${name}question`, role: "user", metadata });
          turn.plannedOn.push(messages);
          return turn.plan;
        },
        produce: (thread, agentControls) => runAgent(world, replica, turn, thread, agentControls),
      });
      turn.opened = turn.plan !== null;
      await view(updates, turn);
    });
  }

  return {
    ...Object.fromEntries(Object.keys(PLANS).map((kind) => [kind, () => turnOf(kind)])),
    watch: () => call("watch", async () => view((await watchRun(context)).live)),
    status: () => call("status", () => controls.status(undefined)),
    /** Its writes wait for `heldUp`. */
    stop(heldUp?: Promise<unknown>) {
      const turn = world.turns.findLast(({ opened }) => opened);
      if (turn) turn.mayStop = true;
      const commit = context.log.commit.bind(context.log);
      if (heldUp) context.log.commit = (...change) => heldUp.then(() => commit(...change));
      return call("stop", () => stopRun(context, turn?.name ?? "none"));
    },
    switchBranch: () =>
      call("switchBranch", async () => {
        const branches = await context.log.history.branches();
        world.switches ||= branches.length > 0;
        if (branches.length) await controls.switchBranch(undefined, random.pick(branches).firstId ?? "");
      }),
    hostAppend: () => call("hostAppend", () => context.log.history.append([{ note: true }])),
  };
}
