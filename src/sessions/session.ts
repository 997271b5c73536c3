import { runSteps } from "../bucket/budget.ts";
import { subfolder } from "../bucket/scope.ts";
import { MAIN_LOG, type RawLog } from "../contract/history.ts";
import { type Id, parseId } from "../contract/ids.ts";
import type { Pin, Session, SessionInfo } from "../contract/store.ts";
import { openWorkspace } from "../files/workspace.ts";
import { listLogs } from "../history/listing.ts";
import { openState } from "../history/state.ts";
import { SESSION_PARTS } from "../layout/parts.ts";
import { segmentOf } from "../layout/segment.ts";
import { namedLog } from "../log/folder.ts";
import { historyOver, stateOver } from "../wire/codec.ts";
import { zipSession } from "./archive.ts";
import { openAttachments } from "./attachments/attachments.ts";
import { openErasingLog } from "./attachments/erasing-log.ts";
import { deleteSession } from "./deletion/deletion.ts";
import { sessionFolder } from "./folder.ts";
import { sessionView } from "./forking/view.ts";
import { dropLogCopies } from "./index/log-copy.ts";
import { seeSession } from "./link-life.ts";
import { linksTo, type UserFolder } from "./links.ts";
import type { OpenSession } from "./open-session.ts";
import { sessionFence } from "./record/fence.ts";
import { holdLife } from "./record/hold.ts";
import { readRecord, sessionInfoOf } from "./record/record.ts";
import { updateSession } from "./record/update.ts";
import { withReplyVersions } from "./replies/erasure.ts";
import { openSharing } from "./shares/sharing.ts";

export function openSession<T extends UserFolder>(user: T, id: Id, pin?: Pin): T & OpenSession {
  const folder = sessionFolder(user, segmentOf(id));
  const ids = { tenant: user.tenant, user: user.user, id };
  const dropCopies: OpenSession["dropCopies"] = (log, after) => dropLogCopies(folder, log, after);
  return { ...folder, ids, fence: sessionFence(folder, ids, pin), view: sessionView(folder), dropCopies };
}

export function sessionHandle(user: UserFolder, id: Id, pin?: Pin): Session {
  const session = openSession(user, id, pin);
  const linksOf = (kind: "session" | "notes"): ReturnType<typeof linksTo> =>
    linksTo(
      user,
      { kind, name: id },
      (until) => holdLife(session, until, pin),
      () => seeSession(session),
    );
  const link = linksOf("session");

  async function info(): Promise<SessionInfo | null> {
    const { record } = await readRecord(session);
    return record?.status === "active" ? sessionInfoOf(record) : null;
  }

  const rawLog = (log: Id): RawLog => ({
    ...openErasingLog(session, withReplyVersions(session, namedLog(session, "history", log))),
    followLink: (options) => link({ kind: "follow", log }, options?.expiresIn),
  });

  return {
    id,
    files: openWorkspace(session, link),
    notes: openWorkspace(subfolder(session, SESSION_PARTS.notes), linksOf("notes")),
    attachments: openAttachments(session, link),
    history: (log = MAIN_LOG, codec) => historyOver(rawLog(parseId(log, "log")), session.runtime.limits, codec),
    logs: (options) => listLogs(session, "history", options),
    state: (name, codec) => stateOver(openState(session, parseId(name, "state")), codec),
    async states(options) {
      const { logs, ...progress } = await listLogs(session, "state", options);
      return { names: logs.filter(({ count }) => count > 0).map(({ name }) => name), ...progress };
    },
    info,
    update: (changes, condition) => updateSession(session, session.ids, changes, condition, pin),
    ...openSharing(session),
    zip: () => zipSession(session),
    // The record holds a delete's real place, so the cursor only says that there is more.
    delete: (options = {}) =>
      runSteps(user, ["delete", id], {}, options, async (step, _, isFirst) => {
        const terms = { ifVersion: options.ifVersion, pin, isResumed: !isFirst };
        return !(await deleteSession(openSession(step, id), terms)) && {};
      }),
  };
}
