import { base64url } from "jose";
import { toBytes, toText } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";
import type { LinkTarget } from "../contract/links.ts";

/** What a share's URL holds. It is encrypted, because such a URL gets published and a user's id may be an address. */
export interface ShareTicket {
  tenant: string;
  user: string;
  session: string;
  id: string;
  life: string;
  expiresAt?: number;
  issuedAt?: number;
}

const IV_BYTES = 12;

/** A label has a space in it, so no link's signature is ever one of these values. */
const derive = (key: CryptoKey, label: string): Promise<ArrayBuffer> => crypto.subtle.sign("HMAC", key, toBytes(label));

const cipherKey = async (key: CryptoKey): Promise<CryptoKey> =>
  crypto.subtle.importKey("raw", await derive(key, "share key"), "AES-GCM", false, ["encrypt", "decrypt"]);

/** The IV follows from the content, so a share has the same URL each time that it is listed. */
export async function sealShare(
  { tenant, user, place }: LinkTarget,
  { id, life, expiresAt, issuedAt }: Pick<ShareTicket, "id" | "life" | "expiresAt" | "issuedAt">,
  key: CryptoKey,
): Promise<string> {
  const content = JSON.stringify([tenant, user, place.name, id, life, expiresAt, issuedAt]);
  const iv = new Uint8Array(await derive(key, `share iv ${content}`), 0, IV_BYTES);
  const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await cipherKey(key), toBytes(content));
  return base64url.encode(Uint8Array.of(...iv, ...new Uint8Array(sealed)));
}

async function unseal(text: string, key: CryptoKey): Promise<ShareTicket | undefined> {
  try {
    const bytes = new Uint8Array(base64url.decode(text));
    // Decoding ignores spare bits, and a ticket is to have one spelling.
    if (base64url.encode(bytes) !== text) return undefined;
    const cipher = { name: "AES-GCM", iv: bytes.subarray(0, IV_BYTES) };
    const content = await crypto.subtle.decrypt(cipher, await cipherKey(key), bytes.subarray(IV_BYTES));
    const [tenant, user, session, id, life, expiresAt, issuedAt] = JSON.parse(toText(new Uint8Array(content)));
    return { tenant, user, session, id, life, expiresAt: expiresAt ?? undefined, issuedAt: issuedAt ?? undefined };
  } catch {
    return undefined;
  }
}

/** The content of a ticket that was sealed with one of `keys` and has not expired. */
export async function openShareTicket(text: string, keys: readonly CryptoKey[]): Promise<ShareTicket> {
  let ticket: ShareTicket | undefined;
  for (const key of keys) ticket ??= await unseal(text, key);
  if (!ticket) {
    throw new HaversackError("invalid_link", "This share's link was changed, cut short or not made by this service.");
  }
  if (ticket.expiresAt === undefined || Date.now() < ticket.expiresAt) return ticket;
  throw new HaversackError("link_expired", `This share expired at ${new Date(ticket.expiresAt).toISOString()}.`);
}
