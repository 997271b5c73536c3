import type { JWTPayload } from "jose";
import { HaversackError } from "../contract/errors.ts";
import { parseId } from "../contract/ids.ts";
import { type Access, SCOPES } from "./access.ts";

export const CLAIM_NAMES = {
  tenant: "tenant",
  user: "sub",
  scope: "scope",
  session: "session",
  workspaces: "workspaces",
};

/** Where a token keeps each fact. A name that is not itself a claim is read as a path: `org.id`. */
export type ClaimNames = typeof CLAIM_NAMES;

function claim(payload: JWTPayload, name: string): unknown {
  if (name in payload) return payload[name];
  return name.split(".").reduce<unknown>((value, key) => (value as JWTPayload | undefined)?.[key], payload);
}

function isGrants(value: unknown): value is Access["workspaces"] {
  if (value === undefined) return true;
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).every(
    ([name, grant]) => /^(user|tenant):./s.test(name) && ["read", "write"].includes(grant),
  );
}

/** What a verified token allows. A claim that is present but malformed is refused, since ignoring it could widen access. */
export function accessIn(payload: JWTPayload, renamed?: Partial<ClaimNames>): Access {
  const given = Object.entries(renamed ?? {}).filter(([, name]) => name !== undefined);
  const names: ClaimNames = { ...CLAIM_NAMES, ...Object.fromEntries(given) };
  const id = (name: string): string => parseId(claim(payload, name), `"${name}" claim's`);
  const scope = claim(payload, names.scope);
  const words: unknown[] = typeof scope === "string" ? scope.split(" ") : [scope].flat();
  const workspaces = claim(payload, names.workspaces);
  if (!isGrants(workspaces)) {
    throw new HaversackError("unauthorized", `"${names.workspaces}" must look like {"tenant:handbook": "read"}.`);
  }
  return {
    tenant: id(names.tenant),
    user: id(names.user),
    scopes: SCOPES.filter((known) => words.includes(known)),
    session: claim(payload, names.session) === undefined ? undefined : id(names.session),
    workspaces,
    expiresAt: (payload.exp ?? 0) * 1000,
    issuedAt: payload.iat === undefined ? undefined : payload.iat * 1000,
  };
}
