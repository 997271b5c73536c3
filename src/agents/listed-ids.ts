import { HaversackError } from "../contract/errors.ts";
import type { SessionList } from "../contract/store.ts";

/**
 * The ids on a page, for a framework that has no way to say that a list is incomplete. A session whose record is damaged
 * is among them, since its logs can still be read. One that cannot be opened at all is an error.
 */
export function listedIds({ sessions, unreadable = [] }: SessionList): string[] {
  const damaged = unreadable.map(({ session, code, message }) => {
    if (code === "damaged" && session !== undefined) return session;
    throw new HaversackError(code, message);
  });
  return [...sessions.map(({ id }) => id), ...damaged];
}
