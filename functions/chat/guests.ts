import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { sha256 } from "hono/utils/crypto";
import type { Caller } from "../../src/contract/store.ts";

const COOKIE = "haversack-guest";
const KEY = /^[0-9a-f-]{36}$/;
const YEAR_SECONDS = 365 * 24 * 3600;

const keyOf = (context: Context): string | undefined => getCookie(context, COOKIE)?.match(KEY)?.[0];

/**
 * A route that makes this browser a guest, by a random key in a cookie, or renews that cookie for a year. Serve it for
 * PUT, which another site's page cannot send, and let the page call it before anything else.
 *
 * @example
 * app.put("/api/guest", admitGuest);
 */
export function admitGuest(context: Context): Response {
  // Behind a proxy that ends TLS, only the page's origin tells.
  const secure = (context.req.header("Origin") ?? context.req.url).startsWith("https:");
  const terms = { httpOnly: true, sameSite: "Lax", secure, maxAge: YEAR_SECONDS } as const;
  setCookie(context, COOKIE, keyOf(context) ?? crypto.randomUUID(), terms);
  return context.body(null, 204);
}

/** A `signIn` for a site without accounts: each browser that `admitGuest` let in is a user of the tenant "guests". */
export async function guestOf(context: Context): Promise<Caller | undefined> {
  const key = keyOf(context);
  // Whoever holds a link can read its user's id, so that id must not be the key.
  return key ? { tenant: "guests", user: (await sha256(key))?.slice(0, 32) as string } : undefined;
}
