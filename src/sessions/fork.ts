import type { Scope } from "../bucket/scope.ts";
import type { Progress } from "../contract/calls.ts";
import { HaversackError, invalidCursor } from "../contract/errors.ts";
import { MAIN_LOG } from "../contract/history.ts";
import { parseId } from "../contract/ids.ts";
import { checkInteger } from "../contract/limits.ts";
import type { ForkOptions } from "../contract/store.ts";
import { copyWorkspace } from "../files/writes/transfer.ts";
import { copyLog } from "../history/copy.ts";
import { listLogs, stat } from "../history/listing.ts";
import { namedLog } from "../history/log.ts";
import { LOG_KINDS } from "../log/folder.ts";
import { deleteSession } from "./deletion/deletion.ts";
import { NOTES, type SessionFolder, subfolder } from "./folder.ts";
import { activateSession } from "./record/activate.ts";
import { admit } from "./record/fence.ts";
import { readRecord, type SessionIds } from "./record/record.ts";
import { changeOf } from "./record/update.ts";

const LOGS_PER_STEP = 12;

/** A session with all that is needed to write to it. */
export type OpenSession = SessionFolder & Scope & { ids: SessionIds };

/** One bounded part of a fork. */
type Stage = (cursor: string | undefined) => Promise<Progress>;

function stagesOf(from: Scope, to: Scope, { at, log = MAIN_LOG, files = true }: ForkOptions): Stage[] {
  const oneLog: Stage = async () => {
    const name = parseId(log, "log");
    await copyLog(namedLog(from, "history", name), namedLog(to, "history", name), at);
    return {};
  };
  const allLogs = LOG_KINDS.map<Stage>((kind) => async (cursor) => {
    const page = await listLogs(from, kind, { cursor, limit: LOGS_PER_STEP });
    for (const name of page.logs.map((info) => parseId(info.name, "log"))) {
      await copyLog(namedLog(from, kind, name), namedLog(to, kind, name));
    }
    return page;
  });
  const workspaces: Stage[] = [
    (cursor) => copyWorkspace(subfolder(from, NOTES), subfolder(to, NOTES), cursor),
    (cursor) => copyWorkspace(from, to, cursor),
  ];
  return [...(at === undefined ? allLogs : [oneLog]), ...(files ? workspaces : [])];
}

/** Checks the source, and creates the target's record if the id is free. */
async function claim(from: OpenSession, to: OpenSession, { at, log = MAIN_LOG, title }: ForkOptions): Promise<void> {
  checkInteger("at", at);
  const source = namedLog(from, "history", parseId(log, "log"));
  const [{ record }, entered, info] = await Promise.all([readRecord(from), admit(to), at ? stat(source) : undefined]);
  if (record?.status !== "active")
    throw new HaversackError("not_found", `There is no session "${from.ids.id}" to fork.`);
  if (at && at > (info?.count ?? 0)) {
    throw new HaversackError(
      "invalid_request",
      `The log has ${info?.count ?? 0} entries, so it cannot be forked at ${at}.`,
    );
  }
  const describe = changeOf({ title: title ?? record.title, metadata: record.metadata }, to.runtime.limits);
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
  from: OpenSession,
  to: OpenSession,
  options: ForkOptions,
  cursor: string | undefined,
): Promise<Progress> {
  const [whole, first, inner] = /^(\d):(.*)$/s.exec(cursor ?? "0:") ?? [];
  if (!whole) throw invalidCursor("a fork");
  if (cursor === undefined) await claim(from, to, options);
  try {
    for (const [index, stage] of stagesOf(from, to, options).entries()) {
      if (index < Number(first)) continue;
      const progress = await stage(index === Number(first) ? inner || undefined : undefined);
      if (progress.cursor !== undefined) return { cursor: `${index}:${progress.cursor}` };
    }
    return {};
  } catch (error) {
    // A later step can be repeated with its cursor. The first has none, so it frees the id again.
    if (cursor === undefined) await deleteSession(to).catch(() => {});
    throw error;
  }
}
