import type { VNode } from "preact";
import { MAIN_LOG, type Session, type SessionInfo, type User } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { ask, askToDelete } from "../parts/dialog.tsx";
import { Action } from "../parts/icon.tsx";
import { saveZip } from "../parts/save.ts";
import { address, go, hrefOf } from "../state/address.ts";
import { POLL_MS, usePaged } from "../state/query.ts";

function askToRename(session: Session, { title }: SessionInfo): void {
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

function askToDeleteSession(session: Session, { id, title }: SessionInfo): void {
  const remove = (): Promise<void> => session.delete().then(() => go(hrefOf({})));
  askToDelete(title || id, remove, "Its history, files, notes and state leave the bucket.");
}

/** Shown only for a session that has a log besides the main one. */
function LogChoice({ session }: { session: Session }): VNode | null {
  const { log = MAIN_LOG } = address.use();
  const list = usePaged((cursor) => session.logs({ cursor }), "logs", [session], POLL_MS.sessions);
  const names = [...new Set([MAIN_LOG, ...(list.data ?? []).map(({ name }) => name), log])];
  if (names.length === 1) return null;

  function choose(select: HTMLSelectElement): void {
    if (select.value) go(hrefOf({ session: session.id, log: select.value }));
    else list.more?.();
  }

  return (
    <select aria-label="Log" value={log} onChange={(event) => choose(event.currentTarget)}>
      {names.map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
      {list.more && <option value="">More logs…</option>}
    </select>
  );
}

interface HeaderProps {
  session: Session;
  info: SessionInfo | null | undefined;
  onShowFiles(): void;
}

export function SessionHeader({ session, info, onShowFiles }: HeaderProps): VNode {
  const { user, canWrite, boundTo } = useAccount();
  return (
    <header class="bar">
      <span class="when-narrow">
        {!boundTo && <Action icon="back" label="All sessions" onClick={() => go(hrefOf({}))} />}
      </span>
      <div class="heading">
        <h1 class="clipped">{info?.title || session.id}</h1>
        {info?.title && <small class="clipped">{session.id}</small>}
      </div>
      {!canWrite && <span class="badge when-narrow">Read-only</span>}
      <LogChoice session={session} />
      {info && (
        <div class="actions labelled">
          {canWrite && <Action icon="pencil" label="Rename" onClick={() => askToRename(session, info)} />}
          {canWrite && !boundTo && <Action icon="fork" label="Fork" onClick={() => askToFork(user, info)} />}
          <Action icon="download" label="Export" onClick={() => saveZip(session.id, session.zip)} />
          {canWrite && <Action icon="trash" label="Delete" onClick={() => askToDeleteSession(session, info)} />}
        </div>
      )}
      <span class="when-drawer">
        <Action icon="folder" label="Show files" onClick={onShowFiles} />
      </span>
    </header>
  );
}
