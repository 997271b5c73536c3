import type { TokenScope } from "../src/auth/access.ts";

/** By a route's broad scope, method and path: the narrow scope that will do in its place. */
const NARROWED: readonly [RegExp, TokenScope][] = [
  [/^read GET \/v1\/sessions(\/\{id\})?$/, "sessions:read"],
  [/^write PATCH \/v1\/sessions\/\{id\}$/, "sessions:update"],
  [/^write DELETE \/v1\/sessions\/\{id\}$/, "sessions:delete"],
  [/^read \w+ \/v1\/(search$|sessions\/\{id\}\/(logs$|history\b))/, "history:read"],
];

/** The least scope for a route of a user or a session. One that is not listed here keeps what it declares. */
export const narrowedByPath = <Declared extends string>(
  declared: Declared,
  method: string,
  path: string,
): Declared | TokenScope => NARROWED.find(([route]) => route.test(`${declared} ${method} ${path}`))?.[1] ?? declared;

/** The least scope for a route on files that are not a notebook. */
export const narrowedToFiles = <Declared extends string>(declared: Declared): Declared | TokenScope =>
  declared === "read" ? "files:read" : declared === "write" ? "files:write" : declared;
