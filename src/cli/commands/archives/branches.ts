import type { Branch, HistoryLog } from "../../../contract/history.ts";
import { joinLines } from "../../../wire/jsonl.ts";

/** The thread, or one of its branches, and the position of its first entry. */
interface Line {
  position: number;
  entries: readonly string[];
}

/**
 * Fills an empty log as its user once did: at each fork in the thread it writes the alternatives from the oldest to the
 * newest, each kept as a branch by the next, and then switches to the one that stood there.
 */
export async function growWithBranches(
  log: HistoryLog<unknown>,
  trunk: readonly string[],
  branches: readonly Branch[],
  entriesOf: (branch: Branch) => Promise<string[]>,
): Promise<void> {
  async function keepFrom(from: number): Promise<string | undefined> {
    const { version } = await log.raw.read({ last: 0 });
    return (await log.splice({ ifVersion: version, from, keep: true })).branch;
  }

  /** Writes a line from position `from` on, with `left`, the branches that hang on that part. */
  async function grow(line: Line, from: number, left: readonly Branch[]): Promise<void> {
    const end = line.position + line.entries.length;
    const at = left.reduce((first, { position }) => Math.min(first, position), end);
    if (at > from) await log.import(joinLines(line.entries.slice(from - line.position, at - line.position)));
    if (left.length === 0) return;
    const here = left.filter(({ position }) => position <= at || at === end);
    // A line that ends here cannot be kept as a branch, so it comes last.
    const newer = here.filter((branch) => branch.newer && at < end);
    for (const branch of here.filter((each) => !newer.includes(each))) {
      await growBranch(branch, at);
      await keepFrom(at);
    }
    await grow(
      line,
      at,
      left.filter((branch) => !here.includes(branch)),
    );
    let standing: string | undefined;
    for (const branch of newer) {
      const kept = await keepFrom(at);
      standing ??= kept;
      await growBranch(branch, at);
    }
    if (standing) await log.switchBranch(standing);
  }

  const hangingOn = (id?: string): Branch[] => branches.filter(({ parent }) => parent === id);
  const growBranch = async (branch: Branch, position: number): Promise<void> =>
    grow({ position, entries: await entriesOf(branch) }, position, hangingOn(branch.id));
  await grow({ position: 0, entries: trunk }, 0, hangingOn());
}
