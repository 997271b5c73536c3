import assert from "node:assert/strict";
import type { Contender } from "../contenders/contender.ts";
import { entries, FOLDER, files, text } from "../inputs.ts";
import type { Scenario } from "../runner.ts";
import { type Seeded, seeded } from "./seeded.ts";

/** A session with this many entries, and a tenth as many files. */
const used = (contender: Contender, length: number): Promise<Seeded> =>
  seeded(contender, { entries: entries(length), files: files(length / 10) });

const crowds = new Map<number, string>();

/** The first page of a user's sessions. A server is warm after its first run, so a cold row is for the library. */
export const newest = (sessions: number, start: "warm" | "cold"): Scenario => ({
  needs: ["newest"],
  spread: start === "cold",
  async run(contender, runs) {
    const id = crowds.get(sessions) ?? (await contender.seed({ sessions }));
    crowds.set(sessions, id);
    const expected = Array.from({ length: Math.min(sessions, 50) }, (_, age) => `s${sessions - 1 - age}`);
    const warm = contender.open(id);
    await warm.newest();
    for (const time of runs) {
      assert.deepEqual(await time(() => (start === "warm" ? warm : contender.open(id)).newest()), expected);
    }
  },
});

/** Reads a state document and swaps it. */
export const state = (bytes: number): Scenario => ({
  needs: ["handles"],
  async run(contender, runs) {
    const document = contender.open(crypto.randomUUID()).handles.session.state<string>("agent");
    let value = text(bytes);
    await document.put(value);
    for (const time of runs) {
      const next = text(bytes);
      const read = await time(async () => {
        const current = await document.get();
        await document.put(next, { ifVersion: current?.version });
        return current?.value;
      });
      assert.equal(read, value);
      value = next;
    }
  },
});

export const fork = (length: number): Scenario => ({
  needs: ["handles"],
  async run(contender, runs) {
    for (const time of runs) {
      const session = await used(contender, length);
      const { user } = contender.open(session.id).handles;
      await time(() => user.fork(session.id, "fork"));
      assert.deepEqual((await user.session("fork").history().read()).entries, session.entries);
      assert.equal((await user.session("fork").files.list(FOLDER))?.entries.length, length / 10);
    }
  },
});

export const zip = (length: number): Scenario => ({
  needs: ["zip"],
  async run(contender, runs) {
    const session = await used(contender, length);
    // Nothing in the archive is compressed.
    const parts = [...Object.values(session.files), JSON.stringify(session.entries.at(-1))];
    for (const time of runs) {
      const archive = Buffer.from(await time(() => contender.open(session.id).zip()));
      let at = 0;
      for (const part of parts) {
        at = archive.indexOf(part, part === parts.at(-1) ? 0 : at);
        assert(at >= 0, "The archive lacks a file or an entry.");
      }
    }
  },
});

export const deleting = (length: number): Scenario => ({
  needs: ["delete"],
  async run(contender, runs) {
    for (const time of runs) {
      const calls = contender.open((await used(contender, length)).id);
      await time(() => calls.delete());
      assert.deepEqual(await calls.newest(), []);
    }
  },
});
