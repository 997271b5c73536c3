import { createLocalJWKSet, createRemoteJWKSet, errors, type JWTVerifyGetKey } from "jose";
import { HaversackError, messageOf } from "../contract/errors.ts";

const KEY_SET_FAULTS = ["ERR_JOSE_GENERIC", "ERR_JWKS_TIMEOUT", "ERR_JWKS_INVALID"];

/** How long the last keys outlast their provider. A key that it has withdrawn meanwhile is trusted for as long. */
const OUTAGE_MS = 6 * 3_600_000;

/** After a failed fetch, tokens that the last keys cover wait for no other this long. */
const PAUSE_MS = 30_000;

/** Finds the key for a token among an identity provider's. While they cannot be fetched, the last ones serve. */
export function providerKeys(url: string): JWTVerifyGetKey {
  const remote = createRemoteJWKSet(new URL(url));
  let freshAt = Number.NEGATIVE_INFINITY;
  let failedAt = Number.NEGATIVE_INFINITY;

  async function lastKey(...token: Parameters<JWTVerifyGetKey>): Promise<CryptoKey | undefined> {
    const keys = Date.now() - freshAt < OUTAGE_MS && remote.jwks();
    return keys ? createLocalJWKSet(keys)(...token).catch(() => undefined) : undefined;
  }

  return async (...token) => {
    const known = !remote.fresh && Date.now() - failedAt < PAUSE_MS && (await lastKey(...token));
    if (known) return known;
    try {
      return await remote(...token);
    } catch (cause) {
      if (cause instanceof errors.JOSEError && !KEY_SET_FAULTS.includes(cause.code)) throw cause;
      failedAt = Date.now();
      const key = await lastKey(...token);
      if (key) return key;
      throw new HaversackError("unavailable", `The provider's keys could not be fetched: ${messageOf(cause)}`);
    } finally {
      if (remote.fresh) freshAt = Date.now();
    }
  };
}
