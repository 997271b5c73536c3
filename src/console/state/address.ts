import { signal } from "./signal.ts";

/** What the page shows. It is kept in the URL's fragment, so it can be bookmarked and never reaches a server. */
export interface Address {
  session?: string;
  log?: string;
  /** The position of the entry to open at, in place of the end. */
  at?: string;
  /** "notes" for the agent's notebook, in place of its files. */
  area?: string;
  file?: string;
}

const current = (): Address => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const address = signal(current());
addEventListener("hashchange", () => address.set(current()));

export const hrefOf = (target: Address): string =>
  `#${new URLSearchParams(Object.entries(target).filter(([, value]) => value !== undefined))}`;

/** A link to the same place but for `changes`. */
export const hrefWith = (changes: Address): string => hrefOf({ ...address.get(), ...changes });

export function go(href: string): void {
  location.hash = href;
}
