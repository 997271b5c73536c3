import { MemorySaver } from "@langchain/langgraph";
import { emptyCheckpoint, INTERRUPT } from "@langchain/langgraph-checkpoint";
import fc from "fast-check";
import { expect, it } from "vitest";
import { editBetween, replay } from "../../../src/agents/langgraph/edits.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { localStore } from "../../agents/stores.ts";
import { ALICE, all, saverOn } from "./graphs.ts";

const text = fc.string({ unit: fc.constantFrom("a", "b", '"', "😀", "😁"), maxLength: 8 });

it("replays any chain of edits to its last text, through JSON", () => {
  const property = fc.property(fc.array(text, { minLength: 1 }), (texts) => {
    const edits = texts.map((after, index) => editBetween(texts[index - 1] ?? "", after));
    expect(replay(JSON.parse(JSON.stringify(edits)))).toBe(texts.at(-1));
  });
  fc.assert(property, { seed: 8, numRuns: 1000 });
});

const channel = fc.constantFrom("a", "b", "c");
const operation = fc.record({
  replica: fc.nat(1),
  namespace: fc.constantFrom("", "", "", "sub"),
  /** Counted back from the newest. Writes at -1 come before their checkpoint. */
  target: fc.oneof(fc.constant(0), fc.integer({ min: -1, max: 5 })),
  task: fc.constantFrom("x", "y"),
  // The padding makes edits worth while, so that keyframes are far apart.
  values: fc.option(
    fc.dictionary(
      channel,
      text.map((end) => "p".repeat(3000) + end),
    ),
    { freq: 2 },
  ),
  writes: fc.array(fc.tuple(fc.oneof(channel, fc.constant(INTERRUPT)), text), { maxLength: 3 }),
});

it("answers as MemorySaver does after any mix of forks, repeats and writes from two replicas", async () => {
  const property = fc.asyncProperty(fc.array(operation, { minLength: 20, maxLength: 50 }), async (operations) => {
    const bucket = memoryBucket();
    const [reader, ...writers] = [0, 1, 2].map(() => saverOn(localStore(bucket), ALICE));
    const model = new MemorySaver();
    const counts = { "": 0, sub: 0 };
    const idOf = (number) => (number > 0 ? String(number).padStart(3, "0") : undefined);

    for (const { replica, namespace, target, task, values, writes } of operations) {
      const checkpoint_id = idOf(counts[namespace] - (values ? Math.max(target, 0) : target));
      const config = { configurable: { thread_id: "t1", checkpoint_ns: namespace, checkpoint_id } };
      const checkpoint = values && {
        ...emptyCheckpoint(),
        id: idOf(++counts[namespace]),
        channel_values: { ...values },
      };
      for (const saver of [model, writers[replica]]) {
        if (checkpoint) await saver.put(config, checkpoint, { source: "loop", step: 0 }, { a: 1, b: 1, c: 1 });
        else if (checkpoint_id) await saver.putWrites(config, writes, task, `path of ${task}`);
      }
    }

    for (const checkpoint_ns of Object.keys(counts)) {
      const latest = { configurable: { thread_id: "t1", checkpoint_ns } };
      const tuples = await all(model.list(latest));
      expect(await reader.getTuple(latest)).toEqual(tuples[0]);
      expect(await all(reader.list(latest))).toEqual(tuples);
      for (const tuple of tuples) {
        const request = { config: tuple.config, channels: ["a", "b", "c"] };
        expect(await reader.getTuple(tuple.config)).toEqual(tuple);
        expect(await reader.getDeltaChannelHistory(request)).toEqual(await model.getDeltaChannelHistory(request));
      }
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 25 });
});
