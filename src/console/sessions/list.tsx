import type { VNode } from "preact";
import type { HistoryMatch, SessionInfo, SessionList } from "../../client/index.ts";
import { excerpt } from "../../wire/text.ts";
import { useAccount } from "../account/account.ts";
import { Age } from "../parts/measures.tsx";
import { Empty, ListEnd } from "../parts/status.tsx";
import { address, hrefOf } from "../state/address.ts";
import { POLL_MS, usePaged, useQuery } from "../state/query.ts";

function SessionLinks({ sessions = [] }: { sessions: SessionInfo[] | undefined }): VNode {
  const open = address.use().session;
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

/** A session that cannot be read keeps a row, so that it is not taken for deleted. */
function withUnreadable(page: SessionList): SessionList {
  const now = new Date().toISOString();
  const rows = (page.unreadable ?? []).flatMap(({ session: id }) =>
    id === undefined ? [] : [{ id, title: `${id} (cannot be read)`, createdAt: now, updatedAt: now, version: "" }],
  );
  return { ...page, sessions: [...page.sessions, ...rows] };
}

export function RecentSessions(): VNode {
  const { user } = useAccount();
  const list = usePaged((cursor) => user.sessions({ cursor }).then(withUnreadable), "sessions", [], POLL_MS.sessions);
  const empty = <Empty icon="chat" title="No sessions yet" hint="One appears here at an agent's first write." />;
  return (
    <>
      <SessionLinks sessions={list.data} />
      <ListEnd list={list} empty={empty} />
    </>
  );
}

/** Characters shown before a match; with more it would fall outside the sidebar's two lines. */
const LEAD = 24;

const folded = (text: string): string => text.normalize().toLowerCase();

function Marked({ preview, text }: { preview: string; text: string }): VNode {
  const start = preview.toLowerCase().indexOf(text.toLowerCase());
  if (start < 0) return <>{preview}</>;
  const end = start + text.length;
  return (
    <>
      {start > LEAD && "…"}
      {excerpt(preview, start - LEAD, start)}
      <mark>{preview.slice(start, end)}</mark>
      {preview.slice(end)}
    </>
  );
}

function MatchesIn({ session, matches, text }: { session: string; matches: HistoryMatch[]; text: string }): VNode {
  const { user } = useAccount();
  const info = useQuery(() => user.session(session).info(), [session]);
  const open = address.use();
  return (
    <li class="matches">
      <strong class="clipped">{info.data?.title || session}</strong>
      {matches.map(({ position, preview }) => {
        const at = String(position);
        const isOpen = open.session === session && open.at === at;
        return (
          <a key={at} class="item" href={hrefOf({ session, at })} aria-current={isOpen} data-item>
            <span>
              <Marked preview={preview} text={text} />
            </span>
          </a>
        );
      })}
    </li>
  );
}

/** The sessions whose title or id holds the text, and then the messages that do. */
export function SearchResults({ text }: { text: string }): VNode {
  const { user } = useAccount();
  const isNamed = ({ id, title = "" }: SessionInfo): boolean => folded(`${id}\n${title}`).includes(folded(text));
  async function namedSessions(cursor?: string): Promise<{ sessions: SessionInfo[]; cursor?: string }> {
    const page = await user.sessions({ cursor, limit: 200 });
    return { ...page, sessions: page.sessions.filter(isNamed) };
  }
  const named = usePaged(namedSessions, "sessions", [text]);
  const said = usePaged((cursor) => user.search({ text, cursor, limit: 20 }), "matches", [text]);
  return (
    <>
      <h2>Titles and ids</h2>
      <SessionLinks sessions={named.data} />
      <ListEnd list={named} empty={<p class="none">No match</p>} />
      <h2>Messages</h2>
      <ul>
        {[...new Set(said.data?.map((match) => match.session))].map((session) => {
          const matches = said.data?.filter((match) => match.session === session) ?? [];
          return <MatchesIn key={session} session={session} matches={matches} text={text} />;
        })}
      </ul>
      <ListEnd list={said} empty={<p class="none">No match</p>} />
    </>
  );
}
