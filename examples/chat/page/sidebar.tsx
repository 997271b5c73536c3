import type { SessionInfo, SessionMatch } from "haversack/client";
import type { ThreadList } from "haversack/react";
import type { ReactNode } from "react";
import { Icon, IconButton, Problem } from "./controls.tsx";

interface SidebarProps {
  list: ThreadList;
  current: string;
  search: string;
  setSearch(text: string): void;
  /** On a phone, the sidebar lies over the thread. */
  isOpen: boolean;
  onClose(): void;
}

const addressOf = (chat: string, message?: string): string =>
  `#${new URLSearchParams(message ? { chat, message } : { chat })}`;

function Preview({ match: { preview, highlights = [] } }: { match: SessionMatch }): ReactNode {
  // A row has room for less than the whole preview, so it starts just before the first match.
  const first = highlights[0]?.start ?? 0;
  const from = first > 30 ? preview.lastIndexOf(" ", first - 12) + 1 : 0;
  const pieces = highlights.flatMap(({ start, end }, index) => [
    preview.slice(highlights[index - 1]?.end ?? from, start),
    <mark key={start}>{preview.slice(start, end)}</mark>,
  ]);
  return [from ? "…" : "", ...pieces, preview.slice(highlights.at(-1)?.end ?? 0)];
}

export function Sidebar({ list, current, search, setSearch, isOpen, onClose }: SidebarProps): ReactNode {
  function row({ id, title = "Untitled", metadata }: SessionInfo): ReactNode {
    const isPinned = metadata?.pinned === true;
    function rename(): void {
      const name = prompt("Name this chat", title)?.trim();
      if (name) void list.rename(id, name);
    }
    async function remove(): Promise<void> {
      const isGone = confirm(`Delete “${title}”, with its files and share links?`) && (await list.remove(id));
      if (isGone && new URLSearchParams(location.hash.slice(1)).get("chat") === id) location.replace("#");
    }
    return (
      <li key={id} className="row">
        <a href={addressOf(id)} aria-current={id === current && "page"} onClick={onClose} dir="auto">
          {title}
        </a>
        <IconButton icon="pin" label={isPinned ? "Unpin" : "Pin"} onClick={() => list.pin(id, !isPinned)} />
        <IconButton icon="edit" label="Rename" onClick={rename} />
        <IconButton icon="trash" label="Delete" onClick={remove} />
      </li>
    );
  }

  // A chat's matches come one after another, so its title is shown once.
  const found = (match: SessionMatch, index: number, all: SessionMatch[]): ReactNode => (
    <li key={`${match.session} ${match.inTitle ?? match.position}`} className="match">
      {all[index - 1]?.session !== match.session && (
        <a href={addressOf(match.session)} onClick={onClose} dir="auto">
          <b>{match.inTitle ? <Preview match={match} /> : (match.title ?? "Untitled")}</b>
        </a>
      )}
      {!match.inTitle && (
        <a href={addressOf(match.session, match.id)} onClick={onClose} dir="auto">
          <small>
            <Preview match={match} />
          </small>
        </a>
      )}
    </li>
  );

  const section = (name: string, rows: ReactNode[]): ReactNode =>
    rows.length > 0 && (
      <section aria-label={name}>
        <h2>{name}</h2>
        <ul>{rows}</ul>
      </section>
    );

  function startChat(): void {
    location.hash = addressOf(crypto.randomUUID());
    setSearch("");
    onClose();
  }

  return (
    <>
      {isOpen && <button type="button" className="scrim" aria-label="Close the list" onClick={onClose} />}
      <nav className={isOpen ? "sidebar open" : "sidebar"} aria-label="Chats">
        <button type="button" className="new" onClick={startChat}>
          <Icon name="plus" /> New chat
        </button>
        <input
          type="search"
          aria-label="Search"
          placeholder="Search"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
        <div className="threads">
          <Problem error={list.problem} />
          {search.trim() ? (
            section("Results", list.matches?.map(found) ?? []) || (
              <p className="hint">{list.matches ? "Nothing found." : "Searching…"}</p>
            )
          ) : (
            <>
              {section("Pinned", list.pinned.map(row))}
              {section("Recent", list.recent.map(row))}
              {list.isLoaded && list.pinned.length + list.recent.length === 0 && <p className="hint">No chats yet.</p>}
            </>
          )}
          {list.hasMore && (
            <button type="button" className="quiet" onClick={list.loadMore}>
              Show more
            </button>
          )}
        </div>
      </nav>
    </>
  );
}
