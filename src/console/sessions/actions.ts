import type { Session, SessionInfo, User } from "../../client/index.ts";
import { ask } from "../parts/dialog.tsx";
import { go, hrefOf } from "../state/place.ts";

export function askToRename(session: Session, { title }: SessionInfo): void {
  ask({
    title: "Rename session",
    field: { label: "Title", value: title, optional: true },
    verb: "Rename",
    run: (answer) => session.update({ title: answer || null }),
  });
}

/** With `upTo`, the fork keeps only the first `at` entries of that log. */
export function askToFork(user: User, { id, title }: SessionInfo, upTo?: { log?: string; at: number }): void {
  const kept = upTo ? `this log up to entry ${upTo.at - 1}` : "the history, the state";
  ask({
    title: "Fork session",
    detail: `The new session gets its own copy of ${kept} and the files as they are now.`,
    field: { label: "Id of the new session", value: `${id}-fork` },
    verb: "Fork",
    async run(to) {
      await user.fork(id, to, { ...upTo, title: title && `${title} (fork)` });
      go(hrefOf({ session: to, log: upTo?.log }));
    },
  });
}

export function askToDeleteSession(session: Session, { id, title }: SessionInfo): void {
  ask({
    title: `Delete “${title || id}”?`,
    detail: "Its history, files, notes and state leave the bucket. This cannot be undone.",
    verb: "Delete",
    destroys: true,
    async run() {
      await session.delete();
      go(hrefOf({}));
    },
  });
}
