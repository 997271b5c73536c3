import assert from "node:assert/strict";
import type { User } from "../../src/contract/store.ts";
import type { Contender } from "../contenders/contender.ts";
import { everyPage } from "../contenders/haversack.ts";
import { type Entry, entries, NEEDLE } from "../inputs.ts";
import type { Scenario } from "../runner.ts";

const ENTRIES_PER_THREAD = 30;

/** The oldest thread is the pinned one, and the only one that holds the needle. */
const threadAt = (index: number): Entry[] => [
  ...entries(ENTRIES_PER_THREAD),
  ...(index ? [] : [{ id: "rare", role: "user", content: `A ${NEEDLE}!` }]),
];

/** Each gives the ids of the threads that it finds. */
const CALLS = {
  "first page": async (user: User) => (await user.sessions()).sessions.map(({ id }) => id),
  filter: async (user: User) =>
    (await everyPage((cursor) => user.sessions({ where: { pinned: true }, cursor }))).flatMap(({ sessions }) =>
      sessions.map(({ id }) => id),
    ),
  "rare word": async (user: User) =>
    (await everyPage((cursor) => user.search({ text: NEEDLE, cursor }))).flatMap(({ matches }) =>
      matches.map(({ session }) => session),
    ),
};

const crowds = new Map<number, string>();

const seed = (contender: Contender, sessions: number): Promise<string> => contender.seed({ sessions, threadAt });

/** One call from a cold instance, after an earlier one has built the user's index. */
export const indexed = (sessions: number, call: keyof typeof CALLS): Scenario => ({
  needs: ["handles"],
  spread: true,
  async run(contender, runs, { settle }) {
    const id = crowds.get(sessions) ?? (await seed(contender, sessions));
    crowds.set(sessions, id);
    const ask = (): Promise<string[]> => CALLS[call](contender.open(id).handles.user);
    const newest = Array.from({ length: 50 }, (_, age) => `s${sessions - 1 - age}`);
    // The second call merges what the pages of the first saved.
    for (let pass = 0; pass < 2; pass++) await ask().then(settle);
    for (const time of runs) assert.deepEqual(await time(ask), call === "first page" ? newest : ["s0"]);
  },
});

/** With no index yet, so that every thread is read. */
export const firstSearch = (sessions: number): Scenario => ({
  needs: ["handles"],
  spread: true,
  async run(contender, runs) {
    for (const time of runs) {
      const { user } = contender.open(await seed(contender, sessions)).handles;
      assert.deepEqual(await time(() => CALLS["rare word"](user)), ["s0"]);
    }
  },
});
