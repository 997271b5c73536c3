import { rankOf } from "../bucket/listing.ts";
import { HaversackError, messageOf } from "../contract/errors.ts";
import { parsePath } from "../contract/paths.ts";

/** What the paths in a directory start with. */
export const directoryPrefix = (directory: string): string => (directory ? `${directory}/` : "");

/** The directories that a path lies in, outermost first, the root aside. */
export function ancestorsOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), (slash) => path.slice(0, slash.index));
}

/** Whether a bucket lists `a` before `b`. */
export const precedes = (a: string, b: string): boolean => rankOf(a) < rankOf(b);

/** Something to list after, so that `key` is among the first to come back. MinIO refuses one that ends in a name of dots. */
export const justBefore = (key: string): string => key.replace(/[.\s]*.$/su, "");

/** Why a name that another tool wrote cannot be addressed, if it cannot. */
export function faultInName(name: string): string | undefined {
  try {
    const path = parsePath(name);
    if (path !== name || !name) return `The path ${JSON.stringify(name)} is not in normal form (NFC, single slashes).`;
  } catch (error) {
    return messageOf(error);
  }
  return undefined;
}

export const missing = (what: string, path: string): HaversackError =>
  new HaversackError("not_found", `There is no ${what} "${path}".`, { path });

/** Keys or paths in the order of a listing. */
export const inOrder = (keys: readonly string[]): string[] => keys.toSorted((a, b) => (precedes(a, b) ? -1 : 1));
