import { begin, type Operation, send, sendWrite } from "../rig/operation.ts";
import type { Replica } from "../rig/replica.ts";
import { SECOND } from "../rig/time.ts";
import { sessionPrefix } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { entryOf, labelOf } from "./entries.ts";
import type { Intent } from "./thread-model.ts";

export const THREAD = "history/thread/";

const space = "haversack";

/** The calls on a log that has values, a journal and branches. */
export function threadCalls(world: World, replica: Replica, session: string) {
  const { random, scenario, time } = world;
  const log = (on: Replica) => on.user.session(session).history("thread").raw;
  const start = (kind: string) => begin(world, { kind, session, target: sessionPrefix(session) + THREAD });
  const texts = new Map<string, string>();

  /** The label of a new text, which only this write holds. */
  function fresh({ id }: Operation, name: string) {
    const text = entryOf(name + id, id, random.chance(scenario.largeRate) ? random.pick([9_000, 17_000]) : 0);
    texts.set(labelOf(text), text);
    return labelOf(text);
  }

  async function look() {
    const query = { space, branches: true, journalFrom: 0 } as const;
    const operation = start("snapshot");
    const { value } = await send(world, operation, replica, (on) => log(on).snapshot(query));
    operation.request = { endedAt: time.now };
    if (random.chance(0.3)) await time.wait(random.between(0, scenario.thinkMs));
    if (random.chance(0.3)) replica = world.replica();
    return value;
  }

  function commit(intentOf: (operation: Operation) => Intent) {
    const operation = start("commit");
    const intent = intentOf(operation);
    const { entries, switchTo, values = {}, journal } = intent;
    const written = Object.entries(values).map(([name, write]) => [
      name,
      write && { ...write, value: texts.get(write.value), transient: name === "stop" },
    ]);
    const change = {
      ...intent,
      space,
      entries: entries?.map((label) => texts.get(label)),
      switchTo: switchTo?.id,
      values: Object.fromEntries(written),
      journal: journal && { ...journal, append: journal.append?.map((label) => texts.get(label)) },
    };
    Object.assign(operation, { request: { ...intent }, rule: intent });
    return sendWrite(world, operation, replica, (on, retry) => log(on).commit({ ...change, ...retry }));
  }

  async function someBranch() {
    const branch = random.pick((await look())?.branches ?? []);
    if (!branch) return undefined;
    const { value } = await send(world, start("readBranch"), replica, (on) => log(on).readBranch(branch.id));
    return value ? { id: branch.id, entries: value.map(labelOf) } : undefined;
  }

  const lease = (operation: Operation) => ({ value: fresh(operation, "lease"), leaseMs: 5 * SECOND });

  return {
    snapshot: look,

    /** Takes the lease, if it is free or has lapsed, records events, and closes. */
    async turn() {
      const seen = await look();
      if (!seen || seen.values.lease?.lapsed === false) return;
      const edit = seen.count && random.chance(0.5) ? { from: random.between(0, seen.count - 1), keep: true } : {};
      let attempts = await commit((operation) => ({
        ...edit,
        ifVersion: seen.version,
        ifValues: { lease: seen.values.lease?.version ?? "0" },
        entries: [fresh(operation, "user")],
        values: { lease: lease(operation) },
      }));
      for (let left = random.between(0, 2); left >= 0; left--) {
        const held = attempts.find(({ outcome }) => outcome === "ok")?.value;
        if (!held) return;
        await time.wait(random.between(0, scenario.thinkMs));
        const ifValues = { lease: held.valueVersion };
        attempts = await commit((operation) =>
          left
            ? { ifValues, values: { lease: lease(operation) }, journal: { append: [fresh(operation, "event")] } }
            : {
                ifValues,
                values: { lease: null, stop: null },
                journal: { clear: true },
                entries: [fresh(operation, "reply")],
              },
        );
      }
    },

    stop: () =>
      commit((operation) => ({ ifValues: { lease: "*" }, values: { stop: { value: fresh(operation, "stop") } } })),

    async summarise() {
      const seen = await look();
      if (!seen) return;
      const summary = (operation: Operation) => ({ value: fresh(operation, "summary"), upTo: seen.count });
      await commit((operation) => ({ ifVersion: seen.version, values: { summary: summary(operation) } }));
    },

    async edit() {
      const seen = await look();
      if (!seen) return;
      const how = random.chance(0.25) ? { erase: true } : { keep: true };
      const from = random.between(0, Math.max(seen.count - 1, 0));
      const entries = (operation: Operation) => [fresh(operation, "edit"), fresh(operation, "more")];
      await commit((operation) => ({ ...how, from, ifVersion: seen.version, entries: entries(operation) }));
    },

    async switchBranch() {
      const switchTo = await someBranch();
      if (switchTo)
        await commit((operation) => ({ switchTo, values: { switched: { value: fresh(operation, "by") } } }));
    },

    async eraseBranch() {
      const eraseBranch = await someBranch();
      if (!eraseBranch) return;
      const operation = Object.assign(start("eraseBranch"), { request: { erase: true }, rule: { eraseBranch } });
      await sendWrite(world, operation, replica, (on, retry) => log(on).eraseBranch(eraseBranch.id, retry));
    },

    async deleteThread() {
      const ifVersion = (await look())?.version;
      if (!ifVersion) return;
      const operation = Object.assign(start("deleteLog"), { request: { ifVersion } });
      await send(world, operation, replica, (on) => log(on).delete({ ifVersion }));
    },
  };
}
