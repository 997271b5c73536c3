import fc from "fast-check";
import { expect, it } from "vitest";
import { deployment } from "../support/deployment.ts";
import { idsOf, keysHolding } from "../support/sessions.ts";

const step = fc.record({
  call: fc.constantFrom("append", "keep", "keep", "switch", "switch", "erase branch", "redact", "fork"),
  sizes: fc.array(fc.oneof(fc.nat(300), fc.nat(20_000), fc.constant(90_000)), { minLength: 1, maxLength: 3 }),
  choice: fc.nat(),
});

it("a log with branches behaves as a tree of entries of mixed sizes, and what leaves the tree leaves the bucket", async () => {
  const steps = fc.array(step, { minLength: 15, maxLength: 30 });
  const property = fc.asyncProperty(fc.constantFrom(1, 3), steps, async (ring, steps) => {
    const { session, user, memory, sweepAll } = await deployment({ ring });
    /** Every entry's whole path, which ends in it. */
    let paths: string[][] = [];
    let [name, path] = ["s", [] as string[]];
    const log = () => session(name, memory).history();
    async function cutOut(isGone: (each: string[]) => boolean) {
      for (const gone of paths.filter(isGone)) expect(await keysHolding(memory, `<${gone.at(-1)}>`)).toEqual([]);
      paths = paths.filter((each) => !isGone(each));
    }

    for (const [number, { call, sizes, choice }] of steps.entries()) {
      const { version: ifVersion, branches } = await log().snapshot({ last: 0, branches: true });
      const branch = branches[choice % branches.length];
      const inBranch = branch && idsOf(await log().readBranch(branch.id));
      const from = call === "append" || !path.length ? path.length : choice % path.length;
      if (call === "switch" && branch) {
        await log().switchBranch(branch.id);
        path = paths.find((each) => each.at(-1) === inBranch.at(-1));
      } else if (call === "erase branch" && branch) {
        await log().eraseBranch(branch.id);
        await cutOut((each) => each.includes(inBranch[0]));
      } else if (call === "fork" && path.length) {
        await user(memory).fork(name, `s${number}`);
        await log().delete();
        name = `s${number}`;
      } else {
        const entries = sizes.map((size, index) => ({
          id: `${number}.${index}`,
          text: `<${number}.${index}>`.padEnd(size),
        }));
        await log().splice({ ifVersion, from, entries, keep: call !== "redact" });
        if (call === "redact" && from < path.length)
          await cutOut((each) => each.length > from && each[from - 1] === path[from - 1]);
        path = path.slice(0, from);
        for (const { id } of entries) {
          path = [...path, id];
          paths.push(path);
        }
      }
      expect(idsOf((await log().read()).entries)).toEqual(path);
      const kept = await Promise.all((await log().branches()).map(({ id }) => log().readBranch(id)));
      expect([...path, ...idsOf(kept.flat())].sort()).toEqual(paths.map((each) => each.at(-1)).sort());
    }
    expect(await sweepAll()).toMatchObject({ orphans: 0, problems: [] });
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});
