import type { Contender, LibraryCalls } from "../contenders/contender.ts";
import { type Entry, entries, type Files, files } from "../inputs.ts";
import type { Able } from "../runner.ts";

/** A stored session, and what it should hold. A scenario that changes the one changes the other. */
export interface Seeded {
  id: string;
  entries: Entry[];
  files: Files;
}

const kept = new Map<string, Seeded>();

/** For setting up and checking: an instance other than the one that is timed, and one that can do it. */
export const witness = (contender: Able, id: string): LibraryCalls => contender.library?.(id) ?? contender.open(id);

export async function seeded(contender: Contender, content: Partial<Omit<Seeded, "id">>): Promise<Seeded> {
  return { entries: [], files: {}, ...content, id: await contender.seed(content) };
}

/** Seeding thousands of objects is slow, so rows share them. Everything that `remembers` is Haversack. */
async function shared(contender: Contender, what: string, seed: () => Promise<Seeded>): Promise<Seeded> {
  const key = `${contender.remembers ?? contender.name} ${what}`;
  return kept.get(key) ?? (kept.set(key, await seed()).get(key) as Seeded);
}

/** A log of about this length, of which no instance knows anything. */
export function coldLog(contender: Contender, length: number): Promise<Seeded> {
  const seed = (): Promise<Seeded> => seeded(contender, { entries: entries(length) });
  return contender.remembers ? seed() : shared(contender, `${length} entries`, seed);
}

export const workspace = (contender: Contender, count: number, bytes?: number): Promise<Seeded> =>
  shared(contender, `${count} files of ${bytes}`, () => seeded(contender, { files: files(count, bytes) }));
