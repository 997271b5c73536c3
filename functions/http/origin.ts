import { HaversackError } from "../../src/contract/errors.ts";

/** Where the app is, and which other origins it lets in. */
interface Site {
  /** The app's public URL. */
  base: string;
  corsOrigins: readonly string[];
}

/** The types that a page of any site may POST without asking first. */
const UNASKED = /^\s*(text\/plain|multipart\/form-data|application\/x-www-form-urlencoded|$)/i;

/** Whether a page of another origin, which is not among `corsOrigins`, made the request. Only browsers name one. */
export function isForeign({ headers, url }: Request, { base, corsOrigins }: Site): boolean {
  const origin = headers.get("Origin");
  if (origin === null || corsOrigins.includes(origin) || corsOrigins.includes("*")) return false;
  if (headers.get("Sec-Fetch-Site") === "same-origin") return false;
  // Behind a proxy that ends TLS, only the host is still the page's.
  return !(URL.canParse(origin) && [url, base].some((own) => new URL(own).host === new URL(origin).host));
}

/**
 * For a host's own authentication, which may go by cookie: refuses a write that another site's page could have sent
 * with the user's cookies. Every other write needs a preflight, and so the host's consent.
 */
export function refuseForgery(request: Request, site: Site): void {
  if (request.method !== "POST" || !UNASKED.test(request.headers.get("Content-Type") ?? "")) return;
  if (/^Bearer /i.test(request.headers.get("Authorization") ?? "")) return;
  // "*" opens the service to pages that hold a token, not to their visitors' cookies.
  if (!isForeign(request, { ...site, corsOrigins: site.corsOrigins.filter((origin) => origin !== "*") })) return;
  throw new HaversackError("forbidden", "A page of another origin may post here only if corsOrigins lists it.");
}
