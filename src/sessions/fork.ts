import { runSteps, type Step } from "../bucket/budget.ts";
import type { Folder } from "../bucket/scope.ts";
import type { Progress } from "../contract/calls.ts";
import { HaversackError } from "../contract/errors.ts";
import { MAIN_LOG } from "../contract/history.ts";
import { type Id, parseId } from "../contract/ids.ts";
import { checkInteger } from "../contract/limits.ts";
import type { ForkOptions } from "../contract/store.ts";
import { stat } from "../history/listing.ts";
import { PART_NAMES } from "../layout/parts.ts";
import { KEY_INTERVAL_MS } from "../layout/times.ts";
import { namedLog } from "../log/folder.ts";
import { digestOf } from "../wire/digest.ts";
import { markChanged } from "./due/mark.ts";
import { type Claim, claimAfresh, claimAgain, inspectTarget } from "./forking/claim.ts";
import { type ForkJob, runStep } from "./forking/step.ts";
import type { OpenSession } from "./open-session.ts";
import { lifeOf, readRecord } from "./record/record.ts";
import { compileChanges } from "./record/update.ts";

/** The attempt, once it has begun, and how many steps in a row have had to wait for the target. */
const START = { id: "", waits: 0 };

/** A second each: enough to outlast the lease of a replica that died, whatever its clock said. */
const MOST_WAITS = 120;

/** Checks the source and the options before anything is written to the target. */
async function begin({ from, to, options }: ForkJob, call: string): Promise<Claim | "wait"> {
  const { at, log = MAIN_LOG, title } = options;
  const { clock, limits } = to.runtime;
  const source = namedLog(from, "history", parseId(log, "log"));
  const [{ record }, target, info] = await Promise.all([
    readRecord(from),
    inspectTarget(to),
    at ? stat(source) : null,
    // The lease needs this mark, and here a connection is free for it.
    markChanged(to),
  ]);
  if (record?.status !== "active")
    throw new HaversackError("not_found", `There is no session "${from.ids.id}" to fork.`);
  const count = info?.count ?? 0;
  if (at && at > count)
    throw new HaversackError("invalid_request", `The log has ${count} entries, so it cannot be forked at ${at}.`);
  compileChanges({ title }, limits)(record);
  const left = Object.fromEntries(PART_NAMES.map((name) => [name, ""]));
  const fork = { id: clock.nonce(), call, source: lifeOf(record), title, left, steppedAt: clock.now() };
  return claimAfresh(to, fork, target);
}

/**
 * Copies a session, all or nothing. Everything is copied, so deleting either side leaves the other whole. Until the
 * last step the target's record says that it is being deleted, which keeps it unlisted and writers out of it.
 */
export async function forkSession<T extends Folder>(
  user: T,
  open: (user: Step<T>, id: Id) => Step<OpenSession>,
  [source, target]: [Id, Id],
  options: ForkOptions,
): Promise<Progress> {
  checkInteger("at", options.at);
  const call = ["fork", source, target, options.at, options.log ?? MAIN_LOG, options.files ?? true];
  return runSteps(user, call, START, options, async (step, { id, waits }) => {
    const job = { user: step, from: open(step, source), to: open(step, target), options };
    const claim = await (id ? claimAgain(job.to, id, digestOf(call)) : begin(job, digestOf(call)));
    if (claim === "done") return false;
    if (claim !== "wait") {
      const outcome = await runStep(job, claim, !id);
      if (outcome !== "wait") return outcome === "more" && { id: claim.fork.id };
    }
    if (waits >= MOST_WAITS) throw new HaversackError("contended", `Others kept "${target}" busy. Try again.`);
    await step.runtime.clock.sleep(KEY_INTERVAL_MS);
    return { id, waits: waits + 1 };
  });
}
