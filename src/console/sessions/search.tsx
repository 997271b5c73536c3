import type { VNode } from "preact";
import type { SessionInfo, SessionMatch, Unreadable } from "../../client/index.ts";
import { excerpt } from "../../wire/text.ts";
import { useAccount } from "../account/account.ts";
import { ListEnd } from "../parts/status.tsx";
import { address, hrefOf } from "../state/address.ts";
import { POLL_MS, usePaged } from "../state/query.ts";
import { openAt } from "../transcript/transcript.tsx";
import { SessionLinks, UnreadableRow, useSessions } from "./list.tsx";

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

function MatchesIn({ session, matches, text }: { session: string; matches: SessionMatch[]; text: string }): VNode {
  const open = address.use();
  return (
    <li class="matches">
      <strong>{matches[0]?.title || session}</strong>
      {matches.map((match) => {
        const at = String(match.position);
        const href = hrefOf({ session, at, find: text.replace(/["“”„]/g, " ").trim() });
        const isOpen = open.session === session && open.at === at;
        return (
          <a
            key={at}
            class="item"
            href={href}
            aria-current={isOpen}
            data-item
            data-where={`${match.role ?? "Entry"} #${at}`}
            onClick={() => href === location.hash && openAt(href)}
          >
            <span>
              <Marked {...match} />
            </span>
          </a>
        );
      })}
    </li>
  );
}

/** The sessions whose title or id holds the text, and then the messages that do. Both follow what is written and deleted. */
export function SearchResults({ text }: { text: string }): VNode {
  const { user } = useAccount();
  const isNamed = ({ id, title = "" }: SessionInfo): boolean => folded(`${id}\n${title}`).includes(folded(text));
  const named = useSessions(user, { limit: 200 }, isNamed);
  async function messages(cursor?: string): Promise<{ found: (SessionMatch | Unreadable)[]; cursor?: string }> {
    const { matches, unreadable = [], ...page } = await user.search({ text, cursor, limit: 20 });
    return { ...page, found: [...matches.filter(({ inTitle }) => !inTitle), ...unreadable] };
  }
  const said = usePaged(messages, "found", [], POLL_MS.sessions);
  const matches = said.data?.filter((each) => "preview" in each) ?? [];
  return (
    <>
      <h2>Titles and ids</h2>
      <SessionLinks sessions={named.data} />
      <ListEnd list={named} empty={<p class="none">No match</p>} />
      <h2>Messages</h2>
      <ul>
        {[...new Set(matches.map((match) => match.session))].map((session) => (
          <MatchesIn
            key={session}
            {...{ session, text }}
            matches={matches.filter((match) => match.session === session)}
          />
        ))}
        {said.data?.map((each) => "code" in each && <UnreadableRow key={each.message} {...each} />)}
      </ul>
      <ListEnd list={said} empty={<p class="none">No match</p>} />
    </>
  );
}
