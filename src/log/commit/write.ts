import { HaversackError, messageOf } from "../../contract/errors.ts";
import { type Commit, EMPTY_VERSION } from "../../contract/history.ts";
import { finishClearing, finishErasure, isErasureOverdue } from "../cleanup/erase.ts";
import type { NamedLog } from "../folder.ts";
import type { Head } from "../format/head.ts";
import { versionOf } from "../format/version.ts";
import { cachedRing, readRing } from "../ring.ts";
import type { LogWrite } from "./log-write.ts";
import { submit } from "./submit.ts";

/** A head no older than `commit`. The cached one need not be: a slow read can put back that of a deleted log. */
async function headAfter(log: NamedLog, commit: Commit): Promise<Head> {
  const cached = cachedRing(log)?.head;
  const isOurs = cached && commit.version !== EMPTY_VERSION && versionOf(cached) === commit.version;
  return isOurs ? cached : (await readRing(log)).head;
}

/** Every write to a log starts here. With `erase` it also erases before answering; otherwise it finishes any erasure left by a crash. */
export async function writeToLog(log: NamedLog, write: LogWrite, erase = false): Promise<Commit> {
  const commit = await submit(log, write);
  const cached = cachedRing(log)?.head;
  if (erase) {
    const erasure = headAfter(log, commit).then((head) => finishErasure(log, head));
    await erasure.catch((cause: unknown) => {
      const message = `The change is stored, but the text it removed stays in the bucket until a later write or the sweep: ${messageOf(cause)}`;
      throw new HaversackError("outcome_unknown", message, { repeatable: write.identity?.list === "keyed" }, { cause });
    });
  } else if (cached && isErasureOverdue(cached, log.runtime.clock.now())) {
    log.runtime.defer(finishErasure(log, cached));
  }
  if (write.clearsJournal) log.runtime.defer(headAfter(log, commit).then((head) => finishClearing(log, head)));
  return commit;
}
