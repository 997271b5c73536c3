import { etagOf } from "../../src/wire/headers.ts";
import { page } from "../console.generated.ts";
import { content, empty, isUnchanged, type Reply } from "../http/answers.ts";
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

export const HTML = "text/html; charset=utf-8";

const HEADERS = {
  "Content-Security-Policy": POLICY,
  "Cross-Origin-Opener-Policy": "same-origin",
  "Referrer-Policy": "no-referrer",
  "X-DNS-Prefetch-Control": "off",
  "Cache-Control": "no-cache",
  ETag: etagOf(page.version),
};

/** The page, which tells by its own address whether it is the console or a share. */
export const consolePage = (): Reply<200, typeof HTML> => content(200, HTML, page.html, HEADERS);

/** For an app that has the whole origin. It is not among the routes, since a host that mounts the app keeps its own `/`. */
export const homeRoutes = publicRoute("GET", "/", {
  summary: "Go to the console",
  access: "public",
  answers: { 302: null },
  // Relative, so that it holds behind a proxy that strips a prefix.
  handle: () => empty(302, { Location: "console" }),
});

export const consoleRoutes = publicRoute("GET", "/console", {
  summary: "Get the console, a page to look into sessions",
  access: "public",
  headers: ["If-None-Match"],
  answers: { 200: HTML, 304: null },
  handle: ({ request }) => (isUnchanged(request, page.version) ? empty(304, HEADERS) : consolePage()),
});
