import { signal } from "./signal.ts";

/** What is laid over the transcript. An address names one of these at most. */
export interface Overlay {
  file?: string;
  /** With `file`: one of its earlier versions. */
  version?: string;
  /** An attachment's reference. */
  attachment?: string;
  /** The label of some changes to files. */
  changes?: string;
  branch?: string;
  /** How many entries a new share is to show, or "all". */
  share?: string;
}

/** What the page shows. It is kept in the URL's fragment, so it can be bookmarked and never reaches a server. */
export interface Address extends Overlay {
  session?: string;
  log?: string;
  /** The position of the entry to open at, in place of the end. */
  at?: string;
  /** With `at`: words to mark in that entry. */
  find?: string;
  /** "notes" for the agent's notebook, in place of its files. */
  area?: string;
}

const current = (): Address => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const address = signal(current());
addEventListener("hashchange", () => address.set(current()));

export const hrefOf = (target: Address): string =>
  `#${new URLSearchParams(Object.entries(target).filter(([, value]) => value !== undefined))}`;

/** A link to the same place but for `changes`, and with no overlay but the one that they name. */
export function hrefWith(changes: Address): string {
  const { session, log, at, find, area } = address.get();
  return hrefOf({ session, log, at, find, area, ...changes });
}

export function go(href: string): void {
  location.hash = href;
}
