import type { VNode } from "preact";
import type { SessionInfo } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { Age } from "../parts/measures.tsx";
import { Empty, ListEnd } from "../parts/status.tsx";
import { usePaged } from "../state/paged.ts";
import { hrefOf, place } from "../state/place.ts";
import { POLL_MS } from "../state/query.ts";

export function SessionLinks({ sessions = [] }: { sessions: SessionInfo[] | undefined }): VNode {
  const open = place.use().session;
  return (
    <ul>
      {sessions.map(({ id, title, updatedAt }) => (
        <li key={id}>
          <a class="item" href={hrefOf({ session: id })} aria-current={id === open} data-item>
            <strong class="clipped">{title || id}</strong>
            <small>
              <Age time={updatedAt} />
              {title && <span class="clipped">{id}</span>}
            </small>
          </a>
        </li>
      ))}
    </ul>
  );
}

export function RecentSessions(): VNode {
  const { user } = useAccount();
  const list = usePaged(
    (cursor) => user.sessions({ cursor }),
    (page) => page.sessions,
    [],
    POLL_MS.sessions,
  );
  const empty = <Empty icon="chat" title="No sessions yet" hint="One appears here at an agent's first write." />;
  return (
    <>
      <SessionLinks sessions={list.data} />
      <ListEnd list={list} empty={empty} />
    </>
  );
}
