import { inParallel } from "../../files/parallel.ts";
import { type CopyStep, copyLog } from "../../history/copy.ts";
import { segmentIn } from "../../layout/keys.ts";
import { type LogKind, SESSION_PARTS } from "../../layout/parts.ts";
import { logFolder } from "../../log/folder.ts";
import type { Sides } from "./sides.ts";

const LOGS_AT_ONCE = 4;

/** The logs that are begun, each with where it goes on, and the last folder taken from the listing. */
interface Place {
  begun: [segment: string, after?: string][];
  after?: string;
  isListed?: boolean;
}

/** One step of copying one log, or its first `count` entries. */
export function copyOneLog(
  { from, to }: Sides,
  kind: LogKind,
  segment: string,
  step: CopyStep,
): Promise<string | undefined> {
  return copyLog(logFolder(from, kind, segment), logFolder(to, kind, segment), step);
}

/** One step of copying all of a session's logs of one kind. Returns where to go on, if more is left. */
export async function copyLogs(sides: Sides, kind: LogKind, place: string): Promise<string | undefined> {
  const { from } = sides;
  const prefix = SESSION_PARTS[kind];
  let { begun, after, isListed }: Place = place ? JSON.parse(place) : { begun: [] };
  do {
    if (begun.length === 0) {
      const page = await from.bucket.list({ prefix, shallow: true, after, limit: LOGS_AT_ONCE });
      begun = page.prefixes.map((folder) => [segmentIn(prefix, folder)]);
      [after, isListed] = [page.next, page.next === undefined];
    }
    const next = await inParallel(begun, ([segment, after]) => copyOneLog(sides, kind, segment, { after }));
    begun = begun.flatMap(([segment], index) => (next[index] === undefined ? [] : [[segment, next[index]]]));
  } while (begun.length === 0 && !isListed && !from.budget.isSpent);
  return begun.length === 0 && isListed ? undefined : JSON.stringify({ begun, after, isListed });
}
