import { decodeProtectedHeader, errors, type JWTPayload, jwtVerify, SignJWT } from "jose";
import { toBytes } from "../contract/bytes.ts";
import { HaversackError, messageOf } from "../contract/errors.ts";
import { parseId } from "../contract/ids.ts";
import { checkInteger } from "../contract/limits.ts";
import { CLOCK_SKEW_MS } from "../layout/times.ts";
import type { Access } from "./access.ts";
import { accessIn, type ClaimNames } from "./claims.ts";
import { providerKeys } from "./provider-keys.ts";
import { checkSecret } from "./secret.ts";

const AUDIENCE = "haversack";

/** Whom a token is for, what it allows and how long it lasts. */
export interface TokenOptions extends Omit<Access, "scopes" | "expiresAt" | "issuedAt"> {
  secret: string;
  /** Read and write by default. */
  scopes?: Access["scopes"];
  /** Seconds; one hour by default. */
  expiresIn?: number;
}

/**
 * Signs an API token. Call it on your server: whoever holds the secret can act as anyone.
 *
 * @example
 * const token = await signToken({ secret, tenant: "acme", user: "u1", scopes: ["read"] });
 */
export async function signToken(options: TokenOptions): Promise<string> {
  const { secret, tenant, user, session, workspaces, scopes = ["read", "write"], expiresIn = 3600 } = options;
  checkInteger("expiresIn", expiresIn, 1);
  const iat = Math.floor(Date.now() / 1000);
  const claims = {
    aud: AUDIENCE,
    iat,
    exp: iat + expiresIn,
    tenant: parseId(tenant, "tenant"),
    sub: parseId(user, "user"),
    scope: scopes.join(" "),
    session: session === undefined ? undefined : parseId(session, "session"),
    workspaces,
  };
  return new SignJWT(claims).setProtectedHeader({ alg: "HS256" }).sign(toBytes(checkSecret(secret)));
}

/** An outside issuer of tokens. */
export interface IdentityProvider {
  jwksUrl: string;
  /** Required: the `iss` that its tokens must have, or "*" if no other issuer signs with these keys. */
  issuer?: string;
  /** "haversack" by default. */
  audience?: string;
  claims?: Partial<ClaimNames>;
}

export type TokenVerifier = (token: string) => Promise<Access>;

/** The signer's clock may be ahead of this one. The tolerance is meant for `nbf` only, so `unexpired` checks `exp` again. */
const TIMES = { requiredClaims: ["exp"], clockTolerance: CLOCK_SKEW_MS / 1000 };

function unexpired({ payload }: { payload: JWTPayload }): JWTPayload {
  if ((payload.exp ?? 0) > Math.floor(Date.now() / 1000)) return payload;
  throw new errors.JWTExpired("The token has expired.", payload);
}

function providerVerifier({ jwksUrl, issuer, audience = AUDIENCE, claims }: IdentityProvider): TokenVerifier {
  if (!issuer) {
    // Some providers sign for all their customers with one set of keys.
    const remedy = 'Set HAVERSACK_JWT_ISSUER to the "iss" of its tokens, or to "*" if its keys sign for you alone.';
    throw new HaversackError("misconfigured", `The identity provider has no issuer. ${remedy}`);
  }
  const keys = providerKeys(jwksUrl);
  const expected = { issuer: issuer === "*" ? undefined : issuer, audience, ...TIMES };
  return async (token) => accessIn(unexpired(await jwtVerify(token, keys, expected)), claims);
}

async function verifyOwn(token: string, keys: readonly CryptoKey[]): Promise<JWTPayload> {
  for (const key of keys) {
    try {
      return unexpired(await jwtVerify(token, key, { algorithms: ["HS256"], audience: AUDIENCE, ...TIMES }));
    } catch (error) {
      if (!(error instanceof errors.JWSSignatureVerificationFailed)) throw error;
    }
  }
  throw new Error("it was not signed with this deployment's secret");
}

/** Accepts tokens signed with one of `keys`, or by the provider. */
export function tokenVerifier(keys: readonly CryptoKey[], provider?: IdentityProvider): TokenVerifier {
  const verifyOutside = provider && providerVerifier(provider);
  return async (token) => {
    try {
      if (verifyOutside && decodeProtectedHeader(token).alg !== "HS256") return await verifyOutside(token);
      return accessIn(await verifyOwn(token, keys));
    } catch (cause) {
      if (cause instanceof HaversackError && cause.code === "unavailable") throw cause;
      if (cause instanceof errors.JWTExpired) throw new HaversackError("token_expired", "The token has expired.");
      throw new HaversackError("unauthorized", `The token is not valid: ${messageOf(cause)}`);
    }
  };
}
