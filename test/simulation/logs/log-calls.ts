import type { FollowEvent } from "../../../src/contract/history.ts";
import { begin, isUnknown, type Operation, send, sendWrite } from "../rig/operation.ts";
import type { Replica } from "../rig/replica.ts";
import { SECOND } from "../rig/time.ts";
import { sessionPrefix } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { entryOf, idOf } from "./entries.ts";
import { appending, merging, onlyAt, replacingState, splicing } from "./model.ts";

const FLOOD = 140;

/** The calls that a caller can make on one history and one state document. */
export function logCalls(world: World, replica: Replica, session: string, name: string) {
  const { random, scenario, time } = world;
  const log = (on: Replica) => on.user.session(session).history(name).raw;
  const state = (on: Replica) => on.user.session(session).state("doc").raw;
  const start = (kind: Operation["kind"], folder = `history/${name}/`) =>
    begin(world, { kind, session, target: sessionPrefix(session) + folder });

  const size = () => (random.chance(scenario.largeRate) ? random.pick([12_000, 33_000, 33_000]) : 0);
  const fresh = (operation: Operation, count: number) =>
    Array.from({ length: count }, (_, index) => entryOf(`m${operation.id}.${index}`, operation.id, size()));

  function write(
    operation: Operation,
    request: object,
    rule: Operation["rule"],
    work: Parameters<typeof sendWrite>[3],
  ) {
    Object.assign(operation, { request, rule });
    return sendWrite(world, operation, replica, work);
  }

  async function read(window = {}) {
    const operation = Object.assign(start("read"), { request: window });
    return (await send(world, operation, replica, (on) => log(on).read(window))).value;
  }

  async function readState() {
    const asPage = (found) => ({ entries: found ? [found.value] : [], first: 0, version: found?.version });
    return (await send(world, start("read", "state/doc/"), replica, (on) => state(on).get().then(asPage))).value;
  }

  /** What a caller loads to base a write on. It may be old by the time the write is sent, and to another replica. */
  async function load(reading = read) {
    const page = await reading();
    if (random.chance(0.3)) await time.wait(random.between(0, scenario.thinkMs));
    replica = world.replica();
    return page;
  }

  async function append(
    ifVersion?: string,
    entriesOf = (operation: Operation) => fresh(operation, random.between(1, 2)),
  ) {
    const operation = start("append");
    const entries = entriesOf(operation);
    await write(operation, { entries, ifVersion }, onlyAt(ifVersion, appending(entries)), (on, retry) =>
      log(on).append(entries, { ifVersion, ...retry }),
    );
    return operation;
  }

  /** Sends another body under a key that has been used. */
  function misuseKey(original: Operation) {
    const operation = start("misuseKey");
    const entries = fresh(operation, 1);
    const retry = { idempotencyKey: original.request.idempotencyKey, retryAge: time.now - original.attempts[0].began };
    Object.assign(operation, { request: { entries, original: original.id }, rule: appending(entries) });
    return send(world, operation, world.replica(), (on) => log(on).append(entries, retry));
  }

  return {
    read: () => read(random.pick([{}, {}, { last: random.between(1, 4) }, { from: random.between(0, 3), limit: 3 }])),

    async append() {
      const operation = await append(random.chance(0.15) ? (await load())?.version : undefined);
      const stored = operation.attempts.some(({ outcome }) => outcome === "ok");
      if (stored && operation.request.idempotencyKey && random.chance(0.1)) await misuseKey(operation);
    },

    flood: () =>
      Promise.all(Array.from({ length: FLOOD }, () => append(undefined, ({ id }) => [entryOf(`m${id}`, id)]))),

    async splice() {
      const page = await load();
      if (!page?.count) return;
      const operation = start("splice");
      const from = random.between(0, page.count - 1);
      const remove = random.pick([0, 1, 1, 1, page.count - from]);
      const redacted = [entryOf(idOf(page.entries[from]), operation.id)];
      const entries = remove ? random.pick([[], redacted, fresh(operation, 1)]) : fresh(operation, 1);
      const request = { ifVersion: page.version, from, remove, entries, erase: random.chance(0.6) };
      const rule = onlyAt(page.version, splicing(from, remove, entries, request.erase));
      await write(operation, { ...request }, rule, (on, retry) => log(on).splice({ ...request, ...retry }));
    },

    async merge() {
      const page = await load();
      if (!page) return;
      const operation = start("merge");
      const ids = [...new Set<string>(page.entries.slice(-3).map(idOf))];
      const entries = [...ids.map((id) => entryOf(id, operation.id)), ...fresh(operation, 1)];
      const options = {
        replace: ids.filter(() => random.chance(0.15)),
        loadedVersion: random.pick([undefined, page.version]),
      };
      await write(
        operation,
        { entries, ...options },
        merging(entries, options.replace, options.loadedVersion),
        (on, retry) => log(on).merge(entries, { ...options, ...retry }),
      );
    },

    async import() {
      const operation = start("import");
      const entries = fresh(operation, 3);
      const staging = Object.assign(start("stage"), { request: { entries } });
      const { value: tickets } = await send(world, staging, replica, async (on) => [
        await log(on).stage([entries[0]]),
        await log(on).stage([entries[1]]),
      ]);
      if (!tickets) return;
      replica = world.replica();
      const attempts = await write(
        operation,
        { entries, stagedFrom: staging.attempts[0].from },
        appending(entries),
        (on, retry) => log(on).commitStaged(tickets, entries.slice(2), retry),
      );
      if (attempts.some((attempt) => attempt.outcome === "ok" || attempt.repeatable || isUnknown(attempt))) return;
      await send(world, start("discard"), world.replica(), (on) => log(on).discardStaged(tickets));
    },

    async putState() {
      const page = await load(readState);
      const operation = start("putState", "state/doc/");
      const entries = fresh(operation, 1);
      const condition = random.chance(0.3) ? {} : { ifVersion: page?.version, ifAbsent: !page?.version };
      const rule = onlyAt(condition.ifVersion, replacingState(entries, condition.ifAbsent));
      await write(operation, { entries, ...condition }, rule, (on, retry) =>
        state(on).put(entries[0], { ...condition, ...retry }),
      );
    },

    async deleteState() {
      const ifVersion = (await load(readState))?.version;
      if (!ifVersion) return;
      const request = { entries: [], ifVersion, erase: true };
      await write(start("deleteState", "state/doc/"), request, onlyAt(ifVersion, replacingState([])), (on, retry) =>
        state(on).delete({ ifVersion, ...retry }),
      );
    },

    async follow() {
      const after = random.chance(0.5) ? "0" : ((await load())?.version ?? "0");
      const events: FollowEvent<string>[] = [];
      const stop = new AbortController();
      time.wait(random.between(0, 2 * SECOND)).then(() => stop.abort());
      await send(world, Object.assign(start("follow"), { request: { after, events } }), world.replica(), async (on) => {
        for await (const event of log(on).follow({ after, signal: stop.signal })) events.push(event);
      });
    },

    deleteLog: () => send(world, start("deleteLog"), replica, (on) => log(on).delete()),
  };
}
