import { HaversackError } from "../contract/errors.ts";
import type { WorkspaceId } from "../contract/links.ts";
import type { Caller } from "../contract/store.ts";

export const SCOPES = ["read", "write", "admin"] as const;

/** None of these implies another. */
export type TokenScope = (typeof SCOPES)[number];

/** Who is calling and what they may do: a token's content, or what the host's own authentication returns. */
export interface Access extends Caller {
  scopes: readonly TokenScope[];
  /** Confines the caller to this session and the granted workspaces. */
  session?: string;
  /** Such as `{ "tenant:handbook": "read" }`. A grant of "write" includes reading; neither goes beyond `scopes`. */
  workspaces?: Readonly<Record<string, "read" | "write">>;
  /** Milliseconds since the epoch. Links and live tails end no later. */
  expiresAt?: number;
}

export function forbid(reason: string): never {
  throw new HaversackError("forbidden", reason);
}

export function requireScope(access: Access, scope: TokenScope): void {
  if (!access.scopes.includes(scope)) forbid(`This needs a token with the "${scope}" scope.`);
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
  const grant = access.workspaces?.[`${kind}:${name}`] ?? (isOwn ? "write" : undefined);
  if (grant === undefined) forbid(`This token has no grant for the workspace "${kind}:${name}".`);
  return access.scopes.filter((scope) => scope === "read" || grant === "write");
}
