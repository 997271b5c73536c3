import type { RawLog } from "../../client/index.ts";
import { outcomeOf } from "../message/outcome.ts";
import { endOfCalls, rowsOf } from "./rows.ts";
import { type Entry, MAX_ENTRIES, PAGE, spanOf } from "./span.ts";

/** Where a fork or a share is to end: the last entry that it takes. */
export type Cut = Pick<Entry, "position" | "line">;

const changed = (): Error => new Error("The conversation has changed at that entry. Look at it again.");

/** A position alone would name another entry after an edit. */
export async function requireUnchanged(log: RawLog, { position, line }: Cut): Promise<void> {
  const { entries } = await log.read({ from: position, limit: 1 });
  if (entries[0] !== line) throw changed();
}

/** The first cut from `shown` on that parts no call from its result, which may lie beyond what the page holds. */
export async function wholeCutFrom(log: RawLog, shown: Cut): Promise<Cut & { hasOpenCall: boolean }> {
  const { first, entries } = spanOf(
    await log.read({ from: Math.max(0, shown.position - PAGE), limit: PAGE + MAX_ENTRIES }),
  );
  const rows = rowsOf(entries);
  const last = entries[endOfCalls(rows, shown.position) - first];
  if (!last || entries[shown.position - first]?.line !== shown.line) throw changed();
  const taken = rows.filter(({ entry }) => entry.position >= shown.position && entry.position <= last.position);
  const isOpen = (status?: string): boolean => status === "no result" || status === "awaits approval";
  return { ...last, hasOpenCall: taken.some((row) => row.exchanges.some((each) => isOpen(outcomeOf(each).status))) };
}
