import { openRun } from "../../../src/agents/run.ts";
import { Adapter, RunContext } from "../../../src/agents/runs/context.ts";
import { controlsOf } from "../../../src/agents/runs/controls.ts";
import { startRun } from "../../../src/agents/runs/holder/open.ts";
import { createStore } from "../../../src/store.ts";
import type { Replica } from "../rig/replica.ts";
import type { World } from "../rig/world.ts";
import { protocol } from "../runs/agent.ts";

export const PATHS = ["a.md", "b/c.md"];

export const textAt = async (files, path: string) => (await files.read(path))?.text();

export function chatOn(world: World, replica: Replica) {
  const { random, scenario } = world;
  const adapter = new Adapter(protocol, { leaseMs: scenario.leaseMs, onError: (error) => world.errors.push(error) });
  const ids = { tenant: "t", user: "u", session: "s" };
  const run = openRun({ store: createStore(replica.options), clock: replica.clock }, ids);
  const controls = controlsOf(adapter, () => run);

  /** Adds a zero to some files, so that a regeneration writes what the old answer wrote, or deletes them. */
  async function* agent(turn, { mayAct, brokeOff }) {
    const say = { run: turn.reply, word: "word", tool: true };
    await mayAct();
    if (random.chance(0.7)) yield say;
    for (const path of PATHS.filter(() => random.chance(0.7))) {
      const files = await run.files();
      const before = await textAt(files, path);
      const after = before && random.chance(0.2) ? undefined : `${before ?? 1}0`;
      const write = { reply: turn.reply, path, before, after, isAcknowledged: false };
      await mayAct();
      turn.writes.push(write);
      await (after ? files.write(path, after) : files.delete(path));
      write.isAcknowledged = true;
      if (random.chance(scenario.deathRate)) replica.kill();
    }
    if (random.chance(0.2)) throw new Error("The model is down.");
    yield say;
    if (random.chance(0.1)) brokeOff("stopped");
  }

  /** Answers the first `kept` messages and, unless it is a regeneration, a new one. Notes in `turn` what it does. */
  async function answer(turn, kept: number) {
    const updates = await startRun(new RunContext(adapter, run), {
      asks: turn.reply,
      body: {},
      startsEarly: random.chance(0.5),
      replyId: scenario.namesReplies ? () => turn.reply : undefined,
      plan(thread) {
        const question = turn.isRegeneration ? [] : [{ id: `${turn.reply}-question`, role: "user" }];
        const messages = [...thread.messages.slice(0, kept), ...question];
        turn.planned = messages.map(({ id }) => id);
        return { messages, branches: kept < thread.messages.length };
      },
      produce: (_, agentControls) => ReadableStream.from(agent(turn, agentControls)),
    });
    await updates.pipeTo(new WritableStream());
  }

  return { ...controls, answer };
}
