import assert from "node:assert/strict";
import type { Calls } from "../contenders/contender.ts";
import { type Entry, entries, entry, NEEDLE } from "../inputs.ts";
import { figure } from "../markdown.ts";
import type { Able, Scenario, Time } from "../runner.ts";
import { coldLog, type Seeded, seeded } from "./seeded.ts";

/** Warm: the instance has made the last turn of this session. Cold: it knows nothing of it. */
type Start = "warm" | "cold";

interface Step {
  load?: "all" | number;
  append?: number;
}

/** The harness's window opens on a user's message, so it may leave out a reply at its start. */
function assertLast(loaded: unknown[], log: Seeded, count: number): void {
  const end = log.entries.slice(-count);
  assert.deepEqual(loaded, loaded.length < end.length ? end.slice(end.findIndex(({ role }) => role === "user")) : end);
}

/** Reads the end of the log on an instance that did not write it. */
async function checkEnd(contender: Able, log: Seeded): Promise<void> {
  const { last, load } = contender.open(log.id);
  assertLast(await (last?.(5) ?? load().then((all) => all.slice(-5))), log, 5);
}

/** A load, an append, or both, on a log of this length. */
export const turn = (length: number, start: Start, { load, append = 0 }: Step): Scenario => ({
  needs: [typeof load === "number" ? "last" : "load", ...(append ? (["append"] as const) : [])],
  async run(contender, runs) {
    async function take(calls: Calls, log: Seeded, time: Time): Promise<void> {
      const added = entries(append);
      const loaded = await time(async () => {
        const loaded = load && (await (load === "all" ? calls.load() : calls.last(load)));
        if (append) await calls.append(added);
        return loaded;
      });
      if (load === "all") assert.deepEqual(loaded, log.entries);
      else if (load) assertLast(loaded as unknown[], log, load);
      log.entries.push(...added);
      if (append) await checkEnd(contender, log);
    }
    let session: [Calls, Seeded] | undefined;
    for (const time of runs) {
      if (!session || start === "cold") {
        const log = await coldLog(contender, length);
        session = [contender.open(log.id), log];
        if (start === "warm") await take(...session, (work) => work());
      }
      await take(...session, time);
    }
  },
});

/** Writers append one entry at a time to one log, all through one instance or each through its own. */
export const writers = (count: number, each: number, instances: "one" | "own"): Scenario => ({
  needs: ["load", "append"],
  spread: instances === "own",
  async run(contender, runs, { remark }) {
    const worst = { lost: 0, failed: 0, wait: 0 };
    for (const time of runs) {
      const { id } = await seeded(contender, { entries: entries(1) });
      const shared = contender.open(id);
      const team = Array.from({ length: count }, (_, index) => ({
        calls: instances === "one" ? shared : contender.open(id, index),
        todo: entries(each),
        acknowledged: [] as Entry[],
      }));
      for (const { calls } of team) await calls.load();
      async function write({ calls, todo, acknowledged }: (typeof team)[number]): Promise<void> {
        for (const added of todo) {
          const started = performance.now();
          await calls.append([added]).then(
            () => acknowledged.push(added),
            (error) => console.error(`An append failed: ${error}`),
          );
          worst.wait = Math.max(worst.wait, performance.now() - started);
        }
      }
      await time(() => Promise.all(team.map(write)));
      const stored = (await contender.open(id).load()) as Entry[];
      const ids = new Set(stored.map((each) => each.id));
      assert.equal(ids.size, stored.length, "An entry is stored twice.");
      for (const { acknowledged } of team) {
        const kept = acknowledged.filter((each) => ids.has(each.id));
        assert.deepEqual(
          stored.filter((each) => kept.some((own) => own.id === each.id)),
          kept,
        );
      }
      const acknowledged = team.flatMap((writer) => writer.acknowledged);
      worst.lost = Math.max(worst.lost, acknowledged.filter((each) => !ids.has(each.id)).length);
      worst.failed = Math.max(worst.failed, count * each - acknowledged.length);
    }
    if (worst.lost) remark(`**lost ${worst.lost}**`);
    if (worst.failed) remark(`**${worst.failed} failed**`);
    if (instances === "own" && !worst.lost) remark(`longest wait ${figure(worst.wait)}`);
  },
});

/** One writer makes single appends, back to back, to a log that it has just written to. */
export const appends = (count: number, untimed = false): Scenario => ({
  needs: ["load", "append"],
  untimed,
  async run(contender, runs) {
    for (const time of runs) {
      const log = await seeded(contender, { entries: entries(1) });
      const [calls, first, rest] = [contender.open(log.id), entry(), entries(count)];
      await calls.append([first]);
      await time(async () => {
        for (const added of rest) await calls.append([added]);
      });
      assert.deepEqual(await contender.open(log.id).load(), [...log.entries, first, ...rest]);
    }
  },
});

/** A search of the user's histories for a word that only the oldest entry holds. */
export const find = (length: number): Scenario => ({
  needs: ["find"],
  async run(contender, runs) {
    for (const time of runs) {
      const { id } = await seeded(contender, { entries: [{ ...entry(), content: NEEDLE }, ...entries(length - 1)] });
      assert.equal(await time(() => contender.open(id).find(NEEDLE)), 1);
    }
  },
});

export const importing = (length: number): Scenario => ({
  needs: ["import"],
  async run(contender, runs) {
    for (const time of runs) {
      const [calls, all] = [contender.open(crypto.randomUUID()), entries(length)];
      await time(() => calls.import(all));
      assert.deepEqual(await calls.load(), all);
    }
  },
});

/** Replaces the entry in the middle, and takes the old text out of the bucket. */
export const redact = (length: number): Scenario => ({
  needs: ["handles"],
  async run(contender, runs) {
    for (const time of runs) {
      const log = await coldLog(contender, length);
      const history = contender.open(log.id).handles.session.history();
      const [{ version }, from, added] = [await history.read({ last: 1 }), length >> 1, entries(1)];
      await time(() => history.splice({ ifVersion: version, from, remove: 1, entries: added }));
      assert.deepEqual((await history.read()).entries, log.entries.toSpliced(from, 1, ...added));
    }
  },
});

/** A client sends its whole transcript again, with one entry more. */
export const merge = (length: number): Scenario => ({
  needs: ["handles"],
  async run(contender, runs) {
    const log = await coldLog(contender, length);
    const history = contender.open(log.id).handles.session.history();
    await history.merge(log.entries);
    for (const time of runs) {
      log.entries.push(entry());
      assert.equal((await time(() => history.merge(log.entries))).count, log.entries.length);
    }
    await checkEnd(contender, log);
  },
});

/** From the start of an append until a follower on another instance has it. The append comes at a random moment. */
export const follow = (length: number): Scenario => ({
  needs: ["handles"],
  async run(contender, runs) {
    const log = await coldLog(contender, length);
    const writer = contender.open(log.id, 0).handles.session.history();
    const reader = contender.open(log.id, 1).handles.session.history();
    const stop = new AbortController();
    const { version: after } = await writer.append(entries(1));
    const events = reader.follow({ after, signal: stop.signal })[Symbol.asyncIterator]();
    for (const time of runs) {
      const added = entry();
      const next = events.next();
      await new Promise((resolve) => setTimeout(resolve, Math.random() * 500));
      await time(() => Promise.all([next, writer.append([added])]));
      assert.deepEqual((await next).value.entry, added);
    }
    stop.abort();
    await events.return?.();
  },
});
