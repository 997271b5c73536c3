import type { VNode } from "preact";
import { MAIN_LOG, type Session, type SessionInfo } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { Action } from "../parts/icon.tsx";
import { saveZip } from "../parts/save.ts";
import { usePaged } from "../state/paged.ts";
import { go, hrefOf, place } from "../state/place.ts";
import { POLL_MS } from "../state/query.ts";
import { askToDeleteSession, askToFork, askToRename } from "./actions.ts";

/** Shown only for a session that has a log besides the main one. */
function LogChoice({ session }: { session: Session }): VNode | null {
  const { log = MAIN_LOG } = place.use();
  const list = usePaged(
    (cursor) => session.logs({ cursor }),
    (page) => page.logs.map(({ name }) => name),
    [session],
    POLL_MS.sessions,
  );
  const names = [...new Set([MAIN_LOG, ...(list.data ?? []), log])];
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

function SessionActions({ session, info }: { session: Session; info: SessionInfo }): VNode {
  const { user, canWrite, boundTo } = useAccount();
  return (
    <div class="actions labelled">
      {canWrite && <Action icon="pencil" label="Rename" onClick={() => askToRename(session, info)} />}
      {canWrite && !boundTo && <Action icon="fork" label="Fork" onClick={() => askToFork(user, info)} />}
      <Action icon="download" label="Export" onClick={() => saveZip(session.id, session.zip)} />
      {canWrite && <Action icon="trash" label="Delete" onClick={() => askToDeleteSession(session, info)} />}
    </div>
  );
}

interface HeaderProps {
  session: Session;
  info: SessionInfo | null | undefined;
  onShowFiles(): void;
}

export function SessionHeader({ session, info, onShowFiles }: HeaderProps): VNode {
  const { canWrite, boundTo } = useAccount();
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
      {info && <SessionActions session={session} info={info} />}
      <span class="when-drawer">
        <Action icon="folder" label="Show files" onClick={onShowFiles} />
      </span>
    </header>
  );
}
