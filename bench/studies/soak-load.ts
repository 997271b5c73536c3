import assert from "node:assert/strict";
import { hasCode } from "../../src/contract/errors.ts";
import type { Session, Store, User } from "../../src/contract/store.ts";
import { idsOf } from "../contenders/haversack.ts";
import { type Entry, entry, fromJsonl, text } from "../inputs.ts";

const WRITERS = 3;
const CALLS_EACH = 100;

export type Outcome = "acknowledged" | "unknown" | "refused";

/** The ways to add one entry to a list, and to read that list. */
const LISTS: Record<
  string,
  { add(session: Session, added: Entry): Promise<unknown>; all(session: Session): Promise<unknown[]> }
> = {
  history: {
    add: (session, added) => session.history().append([added]),
    all: async (session) => (await session.history().read()).entries,
  },
  "edited file": {
    add: ({ files }, added) => files.edit("log.jsonl", [{ append: `${JSON.stringify(added)}\n` }]),
    all: async ({ files }) => fromJsonl((await (await files.read("log.jsonl"))?.text()) ?? ""),
  },
  "new files": {
    add: ({ files }, added) => files.write(`out/${added.id}`, JSON.stringify(added), { ifAbsent: true }),
    async all({ files }) {
      const names = (await files.list("out"))?.entries.map(({ name }) => `out/${name}`) ?? [];
      return (await files.readMany(names)).map((file) => JSON.parse(String(Buffer.from(file?.content ?? []))));
    },
  },
  state: {
    async add(session, added) {
      const state = session.state<Entry[]>("list");
      const current = await state.get();
      await state.put(
        [...(current?.value ?? []), added],
        current ? { ifVersion: current.version } : { ifAbsent: true },
      );
    },
    all: async (session) => (await session.state<Entry[]>("list").get())?.value ?? [],
  },
};

const ADDS = ["history", "history", "history", "history", "edited file", "new files", "state"];

const READS: ((user: User, session: Session) => Promise<unknown>)[] = [
  (_, session) => session.history().read(),
  (_, session) => session.history().read({ last: 50 }),
  (_, session) => session.files.search({ pattern: "refund" }),
  (user) => user.sessions(),
];

interface Write {
  writer: number;
  list: string;
  added: Entry;
  outcome: Outcome;
}

/** One session's load, and what its writers were told. */
export interface Ledger {
  id: string;
  writes: Write[];
  reads: { answered: number; failed: number };
}

const anyOf = <T>(choices: readonly T[]): T => choices[Math.floor(Math.random() * choices.length)] as T;

function outcomeOf(error: unknown): Outcome {
  if (hasCode(error, "outcome_unknown")) return "unknown";
  if (hasCode(error, "unavailable", "contended", "precondition_failed")) return "refused";
  throw error;
}

/** A few writers share a new session, until they have made their calls or the time is up. */
export async function loadSession(open: () => Store, until: number): Promise<Ledger> {
  const ledger: Ledger = { id: crypto.randomUUID(), writes: [], reads: { answered: 0, failed: 0 } };
  const user = open().user(idsOf(ledger.id));
  const session = user.session(ledger.id);
  async function work(writer: number): Promise<void> {
    for (let call = 0; call < CALLS_EACH && Date.now() < until; call++) {
      const list = anyOf(ADDS);
      const added = list === "history" ? { ...entry(), more: text(4096) } : entry();
      const outcome = await LISTS[list]?.add(session, added).then(() => "acknowledged" as const, outcomeOf);
      ledger.writes.push({ writer, list, added, outcome: outcome ?? "refused" });
      if (call % 2) continue;
      const failure = await anyOf(READS)(user, session).then(() => undefined, outcomeOf);
      ledger.reads[failure ? "failed" : "answered"]++;
    }
  }
  await Promise.all(Array.from({ length: WRITERS }, (_, writer) => work(writer)));
  return ledger;
}

/** What was acknowledged is stored once and in each writer's order; what was refused is not stored. */
export async function audit(store: Store, { id, writes }: Ledger): Promise<void> {
  for (const [list, { all }] of Object.entries(LISTS)) {
    const stored = (await all(store.user(idsOf(id)).session(id))) as Entry[];
    const sent = new Map(writes.filter((write) => write.list === list).map((write) => [write.added.id, write]));
    assert.equal(new Set(stored.map((each) => each.id)).size, stored.length, `${list}: an entry is stored twice.`);
    for (const each of stored)
      assert.notEqual(sent.get(each.id)?.outcome ?? "refused", "refused", `${list}: ${each.id}`);
    for (let writer = 0; writer < WRITERS; writer++) {
      const isOwn = (write?: Write): boolean => write?.writer === writer && write.outcome === "acknowledged";
      const acknowledged = [...sent.values()].filter(isOwn).map(({ added }) => added);
      assert.deepEqual(
        stored.filter((each) => isOwn(sent.get(each.id))),
        acknowledged,
      );
    }
  }
}
