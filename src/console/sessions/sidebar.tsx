import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useAccount } from "../account/account.ts";
import { signOut, token } from "../account/sign-in.tsx";
import { moveByArrows } from "../parts/focus.ts";
import { Action, Icon } from "../parts/icon.tsx";
import { Empty } from "../parts/status.tsx";
import { SessionLists } from "./list.tsx";
import { SearchResults } from "./search.tsx";

const TYPING_MS = 250;

/** The search box, and below it what it finds or else the recent sessions. */
function Sessions(): VNode {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [query, setQuery] = useState("");

  useEffect(() => {
    const timer = setTimeout(() => setQuery(text.trim()), text ? TYPING_MS : 0);
    return () => clearTimeout(timer);
  }, [text]);

  useEffect(() => {
    function focusBySlash(event: KeyboardEvent): void {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      input.current?.focus();
    }
    addEventListener("keydown", focusBySlash);
    return () => removeEventListener("keydown", focusBySlash);
  }, []);

  return (
    <>
      <label class="search">
        <Icon name="search" />
        <input
          ref={input}
          type="search"
          aria-label="Search sessions"
          placeholder="Search"
          data-item
          onInput={(event) => setText(event.currentTarget.value)}
        />
        {!text && <kbd>/</kbd>}
      </label>
      <div class="scrolls">{query ? <SearchResults key={query} text={query} /> : <SessionLists />}</div>
    </>
  );
}

export function Sidebar(): VNode {
  const { name, canWrite, boundTo } = useAccount();
  return (
    <nav class="sidebar" aria-label="Sessions" onKeyDown={moveByArrows}>
      <header class="bar">
        <span class="brand">
          <Icon name="bag" /> Haversack
        </span>
        {!canWrite && <span class="badge">Read-only</span>}
      </header>
      {boundTo === undefined ? (
        <Sessions />
      ) : (
        <Empty icon="chat" title="One session" hint={`This token is bound to “${boundTo}”.`} />
      )}
      {token.get().bearer && (
        <footer class="bar">
          <span class="clipped hint">{name}</span>
          <Action icon="leave" label="Sign out" onClick={signOut} />
        </footer>
      )}
    </nav>
  );
}
