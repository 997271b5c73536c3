import type { VNode } from "preact";
import { MAIN_LOG, type Session, type SessionInfo } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { Choice } from "../parts/choice.tsx";
import { Action } from "../parts/icon.tsx";
import { announce } from "../parts/notice.tsx";
import { saveZip } from "../parts/save.ts";
import { address, go, hrefOf, hrefWith } from "../state/address.ts";
import { POLL_MS, refresh, usePaged } from "../state/query.ts";
import { isMarked, type Mark } from "./list.tsx";
import { amend, askToDeleteSession, askToFork, askToRename } from "./questions.ts";

/** Shown only for a session that has a log besides the main one. */
function LogChoice({ session }: { session: Session }): VNode | null {
  const { log = MAIN_LOG } = address.use();
  async function listNames(cursor?: string): Promise<{ names: string[]; cursor?: string }> {
    const { logs, damaged = [], ...page } = await session.logs({ cursor });
    return { ...page, names: [...logs.map(({ name }) => name), ...damaged] };
  }
  const list = usePaged(listNames, "names", [], POLL_MS.sessions);
  const options = [...new Set([MAIN_LOG, ...(list.data ?? []), log])].map((name): [string, string] => [name, name]);
  if (options.length === 1) return null;
  if (list.more) options.push(["", "More logs…"]);
  const choose = (name: string): void => (name ? go(hrefOf({ session: session.id, log: name })) : list.more?.());
  return <Choice label="Log" value={log} options={options} onChoose={choose} />;
}

function Changes({ session, info }: { session: Session; info: SessionInfo }): VNode {
  const { user, boundTo } = useAccount();
  const [isPinned, isArchived] = [isMarked(info, "pinned"), isMarked(info, "archived")];
  // Null removes the field, which is what a host's filter for unmarked sessions asks for.
  const setMark = (mark: Mark, value: boolean): Promise<void> =>
    announce("Saving…", () => amend(session, { patch: { [mark]: value || null } })).then(refresh);
  return (
    <>
      <Action icon="share" label="Share" onClick={() => go(hrefWith({ share: "all" }))} />
      <Action icon="pin" label={isPinned ? "Unpin" : "Pin"} onClick={() => setMark("pinned", !isPinned)} />
      <Action
        icon="archive"
        label={isArchived ? "Unarchive" : "Archive"}
        onClick={() => setMark("archived", !isArchived)}
      />
      <Action icon="pencil" label="Rename" onClick={() => askToRename(session, info)} />
      {!boundTo && <Action icon="fork" label="Fork" onClick={() => askToFork(user, info)} />}
    </>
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
    <>
      <header class="bar">
        <span class="when-narrow">
          {!boundTo && <Action icon="back" label="All sessions" onClick={() => go(hrefOf({}))} />}
        </span>
        <div class="heading">
          <h1>{info?.title || session.id}</h1>
          {info?.title && <small>{session.id}</small>}
        </div>
        {info && isMarked(info, "archived") && <span class="badge">Archived</span>}
        {!canWrite && <span class="badge when-narrow">Read-only</span>}
        <span class="when-drawer">
          <Action icon="folder" label="Show files" onClick={onShowFiles} />
        </span>
      </header>
      <div class="toolbar labelled">
        {info && canWrite && <Changes session={session} info={info} />}
        {info && <Action icon="download" label="Export" onClick={() => saveZip(session.id, session.zip)} />}
        {info && canWrite && <Action icon="trash" label="Delete" onClick={() => askToDeleteSession(session, info)} />}
        <LogChoice session={session} />
      </div>
    </>
  );
}
