import assert from "node:assert";
import type { Replica } from "../rig/replica.ts";
import type { World } from "../rig/world.ts";

/** A framework in which a reply lists its words, and each word names the run that said it. */
export const protocol = {
  isMessage: (entry) => Boolean(Object(entry).role),
  isMilestone: (event) => event.tool,
  join: () => undefined,
  async fold({ messages }, events) {
    if (!events.length) return { messages };
    const [{ run, after }] = events;
    const reply = {
      id: run,
      role: "assistant",
      after,
      words: events.map(({ word }) => word),
      asks: events.at(-1).asks,
    };
    return { messages: [...messages, reply] };
  },
};

/** The text of the newest head of the thread's log. */
function newestHead({ witness }: World) {
  const heads = [...witness.current.values()].filter(
    ({ key, lines }) => key.includes("/history/") && lines[0]?.startsWith('{"format"'),
  );
  const commitOf = ({ lines }) => JSON.parse(lines[0]).commit;
  return (
    heads
      .toSorted((a, b) => commitOf(a) - commitOf(b))
      .at(-1)
      ?.lines.join() ?? ""
  );
}

export function object(world: World, check: () => void) {
  try {
    check();
  } catch (error) {
    world.objection ??= error;
  }
}

/** Says a few words, and may run a tool, ask for an approval or fail. It ignores its signal, as an agent may. */
export function runAgent(world: World, replica: Replica, turn, { messages }, controls) {
  const { random, scenario } = world;
  const run = `${turn.name}${turn.runs.length}`;
  const record = { id: run, turn, words: [], fails: random.chance(0.2) };
  turn.runs.push(record);

  function useTool() {
    world.count("tools");
    world.trace?.(`${replica.name} runs a tool in ${run}`);
    object(world, () =>
      assert(newestHead(world).includes(turn.name), `A tool ran in ${run}, which did not hold the thread.`),
    );
  }

  const last = messages.at(-1);
  // This is an agent that cannot be held back.
  if (!turn.startsEarly) useTool();
  if (turn.kind === "approve") world.payments.push(last.id);

  async function* events() {
    const length = random.between(record.fails ? 0 : 1, 4);
    for (let n = 0; n < length; n++) {
      await replica.clock.sleep(random.between(0, random.pick([30, 700])));
      const tool = turn.startsEarly && random.chance(0.4);
      if (tool) await controls.mayAct().then(useTool);
      const word = `${run}:${n}`;
      record.words.push(word);
      yield { run, word, tool, after: last.id, asks: n === length - 1 && scenario.calls.includes("approve") };
      if (world.stormy && random.chance(scenario.deathRate)) replica.kill();
    }
    if (record.fails && world.stormy) throw new Error("The model is down.");
    record.fails = false;
  }
  // A model's stream runs ahead of its reader.
  return ReadableStream.from(events()).pipeThrough(new TransformStream({}, { highWaterMark: 8 }));
}
