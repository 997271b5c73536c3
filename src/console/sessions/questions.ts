import { hasCode, type Session, type SessionChanges, type SessionInfo, type User } from "../../client/index.ts";
import { ask, askToDelete } from "../parts/dialog.tsx";
import { announce } from "../parts/notice.tsx";
import { address, go, hrefOf } from "../state/address.ts";
import { type Cut, requireUnchanged, wholeCutFrom } from "../transcript/cut.ts";
import { dropUploads } from "../uploads/queue.ts";

/** It neither brings back a session that has been deleted, nor counts as activity. */
export async function amend(session: Session, changes: SessionChanges): Promise<undefined> {
  await session.update(changes, { ifExists: true, touch: false }).catch((error: unknown) => {
    throw hasCode(error, "precondition_failed", "session_deleted")
      ? new Error("This session has been deleted.")
      : error;
  });
}

export function askToRename(session: Session, { title }: SessionInfo): void {
  ask({
    title: "Rename session",
    field: { label: "Title", value: title, optional: true },
    verb: "Rename",
    run: (answer) => amend(session, { title: answer || null }),
  });
}

/** With `cut`, the fork keeps only the open log, up to that entry. */
export function askToFork(user: User, { id, title }: SessionInfo, cut?: Cut, remark = ""): void {
  const { log } = address.get();
  const detail = cut
    ? `The new session gets its own copy of this log up to entry #${cut.position}, and of the files without what later replies changed in them.`
    : "The new session gets its own copy of the history, the state and the files as they are now.";
  ask({
    title: "Fork session",
    detail: `${detail} ${remark}`.trim(),
    field: { label: "Id of the new session", value: `${id}-fork` },
    verb: "Fork",
    async run(to) {
      if (cut) await requireUnchanged(user.session(id).history(log).raw, cut);
      await user.fork(id, to, { ...(cut && { log, at: cut.position + 1 }), title: title && `${title} (fork)` });
      go(hrefOf({ session: to, log: cut && log }));
    },
  });
}

/** A model refuses a history in which a call lacks its result, so the fork goes on to the last of them. */
export function askToForkAt(user: User, info: SessionInfo, shown: Cut): Promise<void> {
  const place = address.get();
  return announce("Reading the conversation…", async () => {
    const cut = await wholeCutFrom(user.session(info.id).history(place.log).raw, shown);
    const extended = cut.position > shown.position ? "That gives each tool call its result." : "";
    if (address.get() === place)
      askToFork(user, info, cut, cut.hasOpenCall ? "A tool call in it has no result." : extended);
    return undefined;
  });
}

export function askToDeleteSession(session: Session, { id, title }: Pick<SessionInfo, "id" | "title">): void {
  async function remove(): Promise<void> {
    dropUploads(id);
    await session.delete();
    go(hrefOf({}));
  }
  askToDelete(title || id, remove, "Its history, files, notes and state leave the bucket, and its shares end.");
}
