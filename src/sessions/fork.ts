import { type Step, startStep } from "../bucket/budget.ts";
import type { Scope } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import { MAIN_LOG } from "../contract/history.ts";
import { parseId } from "../contract/ids.ts";
import { checkInteger } from "../contract/limits.ts";
import type { ForkOptions } from "../contract/store.ts";
import { stat } from "../history/listing.ts";
import { PART_NAMES } from "../layout/parts.ts";
import { namedLog } from "../log/folder.ts";
import { deleteSession } from "./deletion/deletion.ts";
import type { SessionFolder } from "./folder.ts";
import { PARTS } from "./parts.ts";
import { activateSession } from "./record/activate.ts";
import { admit } from "./record/admit.ts";
import { readRecord, type SessionIds } from "./record/record.ts";
import { compileChanges } from "./record/update.ts";

/** The number of the part that is being copied, and where in it. */
export const FORK_START = { part: 0, after: "" };

/** A session with all that is needed to write to it. */
export type OpenSession = SessionFolder & Scope & { ids: SessionIds };

/** Checks the source, and creates the target's record if the id is free. */
async function claim(from: OpenSession, to: OpenSession, { at, log = MAIN_LOG, title }: ForkOptions): Promise<void> {
  checkInteger("at", at);
  const source = namedLog(from, "history", parseId(log, "log"));
  const [{ record }, entered, info] = await Promise.all([readRecord(from), admit(to), at ? stat(source) : undefined]);
  if (record?.status !== "active")
    throw new HaversackError("not_found", `There is no session "${from.ids.id}" to fork.`);
  const count = info?.count ?? 0;
  if (at && at > count)
    throw new HaversackError("invalid_request", `The log has ${count} entries, so it cannot be forked at ${at}.`);
  const describe = compileChanges({ title: title ?? record.title, metadata: record.metadata }, to.runtime.limits);
  await activateSession(to, {
    ids: to.ids,
    entered,
    change(next, existed) {
      if (existed) throw new HaversackError("already_exists", `The session "${to.ids.id}" exists. Fork into a new id.`);
      return describe(next);
    },
  });
}

/** One step of a fork. Everything is copied, so deleting either side leaves the other whole. */
export async function forkStep(
  from: Step<OpenSession>,
  to: Step<OpenSession>,
  options: ForkOptions,
  start: typeof FORK_START,
  isFirst: boolean,
): Promise<typeof FORK_START | false> {
  if (isFirst) await claim(from, to, options);
  try {
    for (const [part, name] of [...PART_NAMES.entries()].slice(start.part)) {
      const after = await PARTS[name].copy(from, to, options, part === start.part ? start.after : "");
      if (after !== undefined) return { part, after };
    }
    return false;
  } catch (error) {
    // A later step can be repeated with its cursor. The first has none, so it frees the id again.
    if (isFirst) await deleteSession(startStep(to)).catch(() => {});
    throw error;
  }
}
