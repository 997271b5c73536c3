import type { VNode } from "preact";
import type { SessionInfo, SessionList, SessionMatch } from "../../client/index.ts";
import { excerpt } from "../../wire/text.ts";
import { useAccount } from "../account/account.ts";
import { Age } from "../parts/measures.tsx";
import { Empty, ListEnd } from "../parts/status.tsx";
import { address, hrefOf } from "../state/address.ts";
import { POLL_MS, usePaged } from "../state/query.ts";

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

function Marked({ preview, highlights = [] }: SessionMatch): VNode {
  const first = highlights[0]?.start;
  if (first === undefined) return <>{preview}</>;
  return (
    <>
      {first > LEAD && "…"}
      {excerpt(preview, first - LEAD, first)}
      {highlights.flatMap(({ start, end }, index) => [
        <mark key={start}>{preview.slice(start, end)}</mark>,
        preview.slice(end, highlights[index + 1]?.start),
      ])}
    </>
  );
}

function MatchesIn({ session, matches }: { session: string; matches: SessionMatch[] }): VNode {
  const open = address.use();
  return (
    <li class="matches">
      <strong class="clipped">{matches[0]?.title || session}</strong>
      {matches.map((match) => {
        const at = String(match.position);
        const isOpen = open.session === session && open.at === at;
        return (
          <a key={at} class="item" href={hrefOf({ session, at })} aria-current={isOpen} data-item>
            <span>
              <Marked {...match} />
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
  async function messages(cursor?: string): Promise<{ matches: SessionMatch[]; cursor?: string }> {
    const page = await user.search({ text, cursor, limit: 20 });
    return { ...page, matches: page.matches.filter(({ inTitle }) => !inTitle) };
  }
  const said = usePaged(messages, "matches", [text]);
  return (
    <>
      <h2>Titles and ids</h2>
      <SessionLinks sessions={named.data} />
      <ListEnd list={named} empty={<p class="none">No match</p>} />
      <h2>Messages</h2>
      <ul>
        {[...new Set(said.data?.map((match) => match.session))].map((session) => {
          const matches = said.data?.filter((match) => match.session === session) ?? [];
          return <MatchesIn key={session} session={session} matches={matches} />;
        })}
      </ul>
      <ListEnd list={said} empty={<p class="none">No match</p>} />
    </>
  );
}
