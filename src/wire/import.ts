import { type Content, toBytes } from "../contract/bytes.ts";
import { hasCode } from "../contract/errors.ts";
import type { Commit, ImportOptions, RawLog } from "../contract/history.ts";
import type { SendingLimits } from "../contract/limits.ts";
import { readJsonl } from "./jsonl.ts";

const PART_BYTES = 4 * 1024 * 1024;

/** Appends JSONL of any length: all but the end is staged part by part, then one commit takes the whole. */
export async function importJsonl(
  log: Pick<RawLog, "append" | "stage" | "commitStaged" | "discardStaged">,
  jsonl: Content,
  limits: SendingLimits,
  options: ImportOptions = {},
): Promise<Commit> {
  const { name, onProgress, ...conditions } = options;
  const partBytes = Math.min(PART_BYTES, limits.appendBytes / 2);
  const partLines = limits.appendEntries / 2;
  const tickets: string[] = [];
  // The commit cuts its entries so that the newest are cheap to read; holding a full part back gives it enough.
  let held = { lines: [] as string[], bytes: 0 };
  let open = { lines: [] as string[], bytes: 0 };
  let count = 0;

  async function stageHeld(): Promise<void> {
    if (held.lines.length) tickets.push(await log.stage(held.lines));
    count += held.lines.length;
    onProgress?.(count);
    held = open;
    open = { lines: [], bytes: 0 };
  }

  try {
    for await (const batch of readJsonl(jsonl, limits, name)) {
      for (const line of batch) {
        const bytes = toBytes(line).length + 1;
        const isFull = open.bytes + bytes > partBytes || open.lines.length + 1 > partLines;
        if (open.lines.length && isFull) await stageHeld();
        open.lines.push(line);
        open.bytes += bytes;
      }
    }
    if (held.bytes + open.bytes > 2 * partBytes || held.lines.length > partLines) await stageHeld();
    const rest = held.lines.concat(open.lines);
    const commit = await (tickets.length ? log.commitStaged(tickets, rest, conditions) : log.append(rest, conditions));
    onProgress?.(count + rest.length);
    return commit;
  } catch (error) {
    // A commit that may yet land needs its parts. What is not discarded here goes at the sweep.
    if (tickets.length && !hasCode(error, "outcome_unknown", "unavailable")) {
      await log.discardStaged(tickets).catch(() => {});
    }
    throw error;
  }
}
