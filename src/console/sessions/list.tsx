import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { SessionInfo, SessionQuery, Unreadable, User } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { Age } from "../parts/measures.tsx";
import { Empty, ListEnd } from "../parts/status.tsx";
import { address, hrefOf } from "../state/address.ts";
import { type Paged, POLL_MS, usePaged } from "../state/query.ts";

/** Fields of a session's metadata, as a host's own sidebar keeps them. */
export type Mark = "pinned" | "archived";

export const isMarked = ({ metadata }: SessionInfo, mark: Mark): boolean => metadata?.[mark] === true;

/** A session that cannot be read keeps a row, so that it is not taken for deleted. */
type Listed = SessionInfo | Unreadable;

export function UnreadableRow({ session, message }: Unreadable): VNode {
  return (
    <li>
      <a class="item" href={session && hrefOf({ session })} title={message} data-item>
        <strong>{session ?? "A session"} (cannot be read)</strong>
      </a>
    </li>
  );
}

export function SessionLinks({ sessions = [] }: { sessions: Listed[] | undefined }): VNode {
  const open = address.use().session;
  return (
    <ul>
      {sessions.map((listed) => {
        if ("code" in listed) return <UnreadableRow key={listed.message} {...listed} />;
        const { id, title, updatedAt } = listed;
        return (
          <li key={id}>
            <a class="item" href={hrefOf({ session: id })} title={title || id} aria-current={id === open} data-item>
              <strong>{title || id}</strong>
              <small>
                <Age time={updatedAt} />
                {title && <span class="clipped">{id}</span>}
              </small>
            </a>
          </li>
        );
      })}
    </ul>
  );
}

/** Those of the sessions that `query` finds and that `isWanted`. A query with no filter also gives the unreadable. */
export function useSessions(user: User, query: SessionQuery, isWanted: (info: SessionInfo) => boolean): Paged<Listed> {
  async function load(cursor?: string): Promise<{ rows: Listed[]; cursor?: string }> {
    const { sessions, unreadable = [], ...page } = await user.sessions({ ...query, cursor });
    return { ...page, rows: [...sessions.filter(isWanted), ...(query.where ? [] : unreadable)] };
  }
  return usePaged(load, "rows", [], POLL_MS.sessions);
}

function Current(): VNode {
  const { user } = useAccount();
  const pinned = useSessions(user, { where: { pinned: true } }, (info) => !isMarked(info, "archived"));
  const hasSeenAny = useRef(false);
  // Asking for absent marks would miss the sessions of a host that sets them to false.
  const recent = useSessions(user, {}, (info) => {
    hasSeenAny.current = true;
    return !isMarked(info, "archived") && !isMarked(info, "pinned");
  });
  const title = hasSeenAny.current ? "No active sessions" : "No sessions yet";
  const empty = <Empty icon="chat" title={title} hint="One appears here at an agent's first write." />;
  const hasPinned = !!pinned.data?.length || !!pinned.more || (!!pinned.error && !recent.error);
  return (
    <>
      {hasPinned && (
        <section aria-label="Pinned">
          <h2>Pinned</h2>
          <SessionLinks sessions={pinned.data} />
          <ListEnd list={pinned} />
        </section>
      )}
      {hasPinned && !!recent.data?.length && <h2>Recent</h2>}
      <SessionLinks sessions={recent.data} />
      <ListEnd list={recent} empty={hasPinned ? undefined : empty} />
    </>
  );
}

function Archived(): VNode {
  const list = useSessions(useAccount().user, { where: { archived: true } }, () => true);
  return (
    <>
      <SessionLinks sessions={list.data} />
      <ListEnd list={list} empty={<Empty icon="archive" title="Nothing is archived" />} />
    </>
  );
}

export function SessionLists(): VNode {
  const [showsArchive, setShowsArchive] = useState(false);
  return (
    <>
      <div class="switch">
        <button type="button" aria-pressed={!showsArchive} onClick={() => setShowsArchive(false)}>
          Active
        </button>
        <button type="button" aria-pressed={showsArchive} onClick={() => setShowsArchive(true)}>
          Archived
        </button>
      </div>
      {showsArchive ? <Archived /> : <Current />}
    </>
  );
}
