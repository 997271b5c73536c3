import type { VNode } from "preact";
import type { HistoryMatch, SessionInfo } from "../../client/index.ts";
import { excerpt } from "../../wire/text.ts";
import { useAccount } from "../account/account.ts";
import { ListEnd } from "../parts/status.tsx";
import { usePaged } from "../state/paged.ts";
import { hrefOf, place } from "../state/place.ts";
import { useQuery } from "../state/query.ts";
import { SessionLinks } from "./list.tsx";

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
  const open = place.use();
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
  const named = usePaged(
    (cursor) => user.sessions({ cursor, limit: 200 }),
    (page) => page.sessions.filter(isNamed),
    [text],
  );
  const said = usePaged(
    (cursor) => user.search({ text, cursor, limit: 20 }),
    (page) => page.matches,
    [text],
  );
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
