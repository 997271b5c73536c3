import { MAIN_LOG } from "../../contract/history.ts";
import { parseId } from "../../contract/ids.ts";
import { type CopyStep, copyLog } from "../../history/copy.ts";
import { segmentIn } from "../../layout/keys.ts";
import { type LogKind, SESSION_PARTS } from "../../layout/parts.ts";
import { segmentOf } from "../../layout/segment.ts";
import { logFolder } from "../../log/folder.ts";
import type { Sides } from "./sides.ts";

const LOGS_AT_ONCE = 4;

/** The logs to copy next, each with where it goes on, and the last folder taken from the listing. */
interface LogCopyProgress {
  due: [segment: string, after?: string][];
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
  const { bucket, budget } = sides.from;
  const prefix = SESSION_PARTS[kind];
  // The main log takes the most round trips in a row, so it does not wait for the listing to name it.
  const first = kind === "history" ? [segmentOf(parseId(MAIN_LOG, "log"))] : [];
  let { due, after, isListed }: LogCopyProgress = place
    ? JSON.parse(place)
    : { due: first.map((segment) => [segment]) };
  do {
    const [next, page] = await Promise.all([
      Promise.all(due.map(([segment, after]) => copyOneLog(sides, kind, segment, { after }))),
      isListed ? undefined : bucket.list({ prefix, shallow: true, after, limit: LOGS_AT_ONCE }),
    ]);
    due = due.flatMap(([segment], index) => (next[index] === undefined ? [] : [[segment, next[index]]]));
    // A long log has used up this step's share of bytes.
    if (due.length > 0 || !page) break;
    const segments = page.prefixes.map((folder) => segmentIn(prefix, folder));
    due = segments.filter((segment) => !first.includes(segment)).map((segment) => [segment]);
    [after, isListed] = [page.next, page.next === undefined];
  } while (!budget.isSpent);
  return due.length === 0 && isListed ? undefined : JSON.stringify({ due, after, isListed });
}
