import { HaversackError } from "../contract/errors.ts";
import type { WorkspaceId } from "../contract/links.ts";
import type { Caller } from "../contract/store.ts";

/** The narrow scopes, each with the broad one that includes it. None reaches a notebook or state, or writes to a log. */
const PART_OF = {
  "history:read": "read",
  "files:read": "read",
  "files:write": "write",
  "sessions:read": "read",
  "sessions:update": "write",
  "sessions:delete": "write",
  "shares:write": "write",
} as const;

/** What a token may do. `read` and `write` each include some of the narrow scopes; no other implies another. */
export type TokenScope = "read" | "write" | "admin" | "operator" | keyof typeof PART_OF;

export const SCOPES = ["read", "write", "admin", "operator", ...Object.keys(PART_OF)] as readonly TokenScope[];

/** The scopes that give this one: the broad one that includes it, if any does, and itself. */
export const giversOf = (scope: TokenScope): TokenScope[] =>
  scope in PART_OF ? [PART_OF[scope as keyof typeof PART_OF], scope] : [scope];

export const holds = (held: readonly TokenScope[], scope: TokenScope): boolean =>
  giversOf(scope).some((giver) => held.includes(giver));

/** What the scopes amount to within files, or within logs. */
export const scopesOver = (held: readonly TokenScope[], area: "files" | "history"): TokenScope[] =>
  (["read", "write"] as const).filter((scope) => held.some((each) => each === scope || each === `${area}:${scope}`));

/** Who is calling and what they may do: a token's content, or what the host's own authentication returns. */
export interface Access extends Caller {
  scopes: readonly TokenScope[];
  /** Confines the caller to this session and the granted workspaces. */
  session?: string;
  /** Such as `{ "tenant:handbook": "read" }`. A grant of "write" includes reading; neither goes beyond `scopes`. */
  workspaces?: Readonly<Record<string, "read" | "write">>;
  /** Milliseconds since the epoch. Links and live tails end no later. */
  expiresAt?: number;
  /** When the token was issued, or the user signed in, in the same unit. A revocation goes by it. */
  issuedAt?: number;
}

export function forbid(reason: string): never {
  throw new HaversackError("forbidden", reason);
}

export function requireScope({ scopes }: Pick<Access, "scopes">, scope: TokenScope): void {
  if (!holds(scopes, scope)) forbid(`This needs a token with the "${giversOf(scope).join('" or the "')}" scope.`);
}

export function requireUnbound(access: Access, action: string): void {
  if (access.session !== undefined) forbid(`This token is bound to one session, so it cannot ${action}.`);
}

/** The scopes that the caller holds in one place. Throws when it may not enter at all. */
export function scopesAt(access: Access, { kind, name }: WorkspaceId): readonly TokenScope[] {
  if (kind === "session" || kind === "notes") {
    if (name !== access.session) requireUnbound(access, "reach another");
    return access.scopes;
  }
  const isOwn = kind === "user" && access.session === undefined;
  const granted = access.workspaces?.[`${kind}:${name}`];
  // One of a user's workspaces may be an agent's notebook, so a narrow scope counts only where a grant names the place.
  const held = granted ? scopesOver(access.scopes, "files") : access.scopes;
  const grant = granted ?? (isOwn ? "write" : undefined);
  if (grant === undefined) forbid(`This token has no grant for the workspace "${kind}:${name}".`);
  return held.filter((scope) => scope === "read" || (scope === "write" && grant === "write"));
}
