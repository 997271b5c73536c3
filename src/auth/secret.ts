import { toBytes } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";

const MIN_SECRET_BYTES = 32;

/** Refuses a secret that is missing or short enough to guess. */
export function checkSecret(secret: string | undefined, name = "HAVERSACK_SECRET"): string {
  const size = toBytes(secret ?? "").length;
  if (secret && size >= MIN_SECRET_BYTES) return secret;
  const fault = size ? `has only ${size} bytes` : "is not set";
  const advice = `It needs ${MIN_SECRET_BYTES} or more; make one with "openssl rand -hex 32".`;
  throw new HaversackError("misconfigured", `${name} ${fault}. ${advice}`);
}

export function hmacKey(bytes: BufferSource): Promise<CryptoKey> {
  return crypto.subtle.importKey("raw", bytes, { name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]);
}
