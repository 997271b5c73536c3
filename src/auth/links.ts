import { base64url } from "jose";
import { toBytes, toText } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";
import type { Link, LinkSigner, LinkTarget } from "../contract/links.ts";
import { checkSecret, hmacKey } from "./secret.ts";
import { sealShare } from "./share-tickets.ts";

/** A link's content. It is signed, not encrypted. */
export interface Ticket extends LinkTarget {
  allows: Exclude<LinkTarget["allows"], { kind: "share" }>;
  /** Milliseconds since the epoch. */
  expiresAt: number;
  /** Absent from the links of the first release. */
  issuedAt?: number;
}

/** A key of its own, so that nothing signed for a link can pass as an API token. */
export async function linkKey(secret: string): Promise<CryptoKey> {
  return hmacKey(await crypto.subtle.sign("HMAC", await hmacKey(toBytes(secret)), toBytes("haversack links 1")));
}

/** What follows the ticket in a link's URL. A file keeps its name, for the sake of browsers and `curl -O`. */
export function linkName(allows: Ticket["allows"]): string {
  if (allows.kind === "follow") return "events";
  return allows.kind === "directory" ? "" : allows.path.slice(allows.path.lastIndexOf("/") + 1);
}

async function signatureOf(content: string, key: CryptoKey): Promise<string> {
  return base64url.encode(new Uint8Array(await crypto.subtle.sign("HMAC", key, toBytes(content))));
}

const NEVER = Date.UTC(9999, 11, 31);

/**
 * Signs links to the service at `url`. None outlasts `notAfter` but a share, which can be revoked. A link that a token
 * asks for has that token's `issuedAt`, so that it is revoked with it even if this replica has yet to hear of that.
 */
export function signerWith(
  key: CryptoKey,
  url: string,
  notAfter = Number.POSITIVE_INFINITY,
  issuedAt?: number,
): LinkSigner {
  const api = `${url.replace(/\/$/, "")}/v1`;
  return async (target, expiresIn): Promise<Link> => {
    const { tenant, user, place, allows } = target;
    if (allows.kind === "share") {
      const expiresAt = new Date(allows.expiresAt ?? NEVER).toISOString();
      return { url: `${api}/shares/${await sealShare(target, allows, key)}`, expiresAt };
    }
    const expiresAt = Math.min(Date.now() + expiresIn * 1000, notAfter);
    const iat = Math.floor(issuedAt ?? Date.now());
    const content = base64url.encode(JSON.stringify([tenant, user, place.kind, place.name, allows, expiresAt, iat]));
    // Markdown ends a link at a parenthesis, which encodeURIComponent lets through.
    const name = encodeURIComponent(linkName(allows)).replaceAll("(", "%28").replaceAll(")", "%29");
    return {
      url: `${api}/links/${content}.${await signatureOf(content, key)}/${name}`,
      expiresAt: new Date(expiresAt).toISOString(),
    };
  };
}

/** For `createStore({ signLink })`: signs links that the service at `url`, which has the same secret, will serve. */
export function linkSigner({ url, secret }: { url: string; secret: string }): LinkSigner {
  checkSecret(secret);
  let key: CryptoKey | undefined;
  return async (target, expiresIn) => {
    key ??= await linkKey(secret);
    return signerWith(key, url)(target, expiresIn);
  };
}

async function isSigned(content: string, signature: string, keys: readonly CryptoKey[]): Promise<boolean> {
  // The last character holds two spare bits; with them clear, a signature has one spelling.
  if (!/^[\w-]{42}[AEIMQUYcgkosw048]$/.test(signature)) return false;
  const bytes = new Uint8Array(base64url.decode(signature));
  for (const key of keys) if (await crypto.subtle.verify("HMAC", key, bytes, toBytes(content))) return true;
  return false;
}

/** The content of a ticket that was signed with one of `keys` and has not expired. */
export async function openTicket(ticket: string, keys: readonly CryptoKey[]): Promise<Ticket> {
  const dot = ticket.indexOf(".");
  const content = ticket.slice(0, dot);
  if (dot < 0 || !(await isSigned(content, ticket.slice(dot + 1), keys))) {
    throw new HaversackError("invalid_link", "This link was changed, cut short or not signed by this service.");
  }
  const [tenant, user, kind, name, allows, expiresAt, issuedAt] = JSON.parse(toText(base64url.decode(content)));
  if (Date.now() >= expiresAt) {
    throw new HaversackError("link_expired", `This link expired at ${new Date(expiresAt).toISOString()}.`);
  }
  return { tenant, user, place: { kind, name }, allows, expiresAt, issuedAt };
}
