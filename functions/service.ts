import { linkKey } from "../src/auth/links.ts";
import { checkSecret, hmacKey } from "../src/auth/secret.ts";
import { type TokenVerifier, tokenVerifier } from "../src/auth/tokens.ts";
import type { StoreCache } from "../src/bucket/cache.ts";
import { toBytes } from "../src/contract/bytes.ts";
import { type Limits, limitsWith } from "../src/contract/limits.ts";
import type { AppOptions } from "./options.ts";

/** What the requests of one isolate share. */
export interface Service extends AppOptions {
  limits: Limits;
  cache: StoreCache;
  verifyToken: TokenVerifier;
  /** The first signs; all verify. */
  linkKeys: readonly [CryptoKey, ...CryptoKey[]];
}

export async function openService(options: AppOptions, cache: StoreCache): Promise<Service> {
  const secret = checkSecret(options.secret);
  const older = options.previousSecret ? [checkSecret(options.previousSecret, "HAVERSACK_PREVIOUS_SECRET")] : [];
  const tokenKeys = await Promise.all([secret, ...older].map((text) => hmacKey(toBytes(text))));
  return {
    ...options,
    limits: limitsWith(options.limits),
    cache,
    verifyToken: tokenVerifier(tokenKeys, options.provider),
    linkKeys: [await linkKey(secret), ...(await Promise.all(older.map(linkKey)))],
  };
}
