import { etagOf } from "../../src/wire/headers.ts";
import { page } from "../console.generated.ts";
import { isUnchanged } from "../http/answers.ts";
import { publicRoute } from "../route.ts";

/** Scripts go by hash, since 'self' would take in stored files. Images are read through the API, so none has a host. */
const POLICY = [
  "default-src 'none'",
  `script-src 'sha256-${page.scriptHash}'`,
  `style-src 'sha256-${page.styleHash}'`,
  "img-src data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types dompurify",
].join("; ");

const HEADERS = {
  "Content-Type": "text/html; charset=utf-8",
  "Content-Security-Policy": POLICY,
  "Cross-Origin-Opener-Policy": "same-origin",
  "Referrer-Policy": "no-referrer",
  "X-DNS-Prefetch-Control": "off",
  "Cache-Control": "no-cache",
  ETag: etagOf(page.version),
};

export const consoleRoutes = publicRoute({
  method: "GET",
  path: "/console",
  summary: "Get the console, a page to look into sessions",
  access: "public",
  headers: ["If-None-Match"],
  answers: { 200: "text/html", 304: null },
  handle: ({ request }) =>
    isUnchanged(request, page.version)
      ? new Response(null, { status: 304, headers: HEADERS })
      : new Response(page.html, { headers: HEADERS }),
});
