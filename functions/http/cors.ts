import { HEADER } from "../../src/wire/headers.ts";

const EXPOSED = [
  "ETag",
  "Accept-Ranges",
  "Content-Range",
  "Content-Disposition",
  "Retry-After",
  "Server-Timing",
  "WWW-Authenticate",
  ...Object.values(HEADER),
].join(", ");

/** Lets a page from one of `origins` read the answer. Cookies are never allowed across origins. */
export function allowOrigin(request: Request, headers: Headers, origins: readonly string[]): void {
  if (!origins.length) return;
  headers.append("Vary", "Origin");
  const origin = request.headers.get("Origin");
  if (origin === null || !(origins.includes(origin) || origins.includes("*"))) return;
  headers.set("Access-Control-Allow-Origin", origin);
  headers.set("Access-Control-Expose-Headers", EXPOSED);
  if (request.method !== "OPTIONS") return;
  headers.set("Access-Control-Allow-Methods", headers.get("Allow") ?? "");
  headers.set("Access-Control-Allow-Headers", request.headers.get("Access-Control-Request-Headers") ?? "");
  headers.set("Access-Control-Max-Age", "86400");
}
