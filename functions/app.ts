import { type Context, Hono } from "hono";
import { cors } from "hono/cors";
import { TrieRouter } from "hono/router/trie-router";
import { createCache } from "../src/bucket/cache.ts";
import { HaversackError } from "../src/contract/errors.ts";
import { systemClock } from "../src/wire/clock.ts";
import { HEADER } from "../src/wire/headers.ts";
import { within } from "../src/wire/spans.ts";
import { type Exchange, openExchange } from "./exchange.ts";
import { empty } from "./http/answers.ts";
import { problemResponse, publicError } from "./http/problem.ts";
import { confirmed } from "./http/visitor.ts";
import { MemoryBudget, SHARES } from "./memory.ts";
import type { AppOptions } from "./options.ts";
import type { Route } from "./route.ts";
import { homeRoutes } from "./routes/console.ts";
import { ROUTES } from "./routes/index.ts";
import { openService, type Service } from "./service.ts";
import { endTrace, startTrace } from "./trace.ts";

/** Runs the one of a path's routes that has the request's method. */
async function dispatch(routes: readonly Route[], exchange: Exchange): Promise<Response> {
  const { method } = exchange.request;
  const route = routes.find((candidate) => candidate.method === (method === "HEAD" ? "GET" : method));
  if (route?.confirmsToken) return route.run(exchange);
  if (route) return confirmed(route.run(exchange), exchange.confirmCredential);
  if (!routes.length) throw new HaversackError("not_found", "No route has this path; /openapi.json lists them.");
  const allow = routes.map((other) => (other.method === "GET" ? "GET, HEAD" : other.method)).join(", ");
  if (method === "OPTIONS") return empty(204, { Allow: allow });
  throw new HaversackError("method_not_allowed", `This path takes ${allow}, not ${method}.`, { allow });
}

const EXPOSED = [
  "ETag",
  "Accept-Ranges",
  "Content-Range",
  "Content-Disposition",
  "Retry-After",
  "Server-Timing",
  "WWW-Authenticate",
  ...Object.values(HEADER),
];

/**
 * Lets a page from one of `origins` read the answer. Cookies are never allowed across origins.
 * The middleware is applied to the finished answer: `app.use` would also reach the routes of a host that mounts the
 * app, and would answer a preflight with no request id and no log line.
 */
async function withCors(context: Context, response: Response, origins: readonly string[] = []): Promise<Response> {
  // The middleware would turn a preflight's error into a success.
  if (!origins.length || (context.req.method === "OPTIONS" && !response.ok)) return response;
  const middleware = cors({
    origin: (origin) => (origins.includes(origin) || origins.includes("*") ? origin : null),
    allowMethods: response.headers.get("Allow")?.split(", "),
    exposeHeaders: EXPOSED,
    maxAge: 86_400,
  });
  context.res = response;
  return (await middleware(context, async () => {})) ?? context.res;
}

/**
 * The HTTP service, to run as it is or to mount in another Hono app with `route()`.
 * On Workers, where bindings come with a request, give a function of the environment.
 */
export function createApp<Env extends object = object>(
  options: AppOptions | ((env: Env) => AppOptions | Promise<AppOptions>),
): Hono<{ Bindings: Env }> {
  const cache = createCache(systemClock);
  const memory = new MemoryBudget(cache);
  const services = new WeakMap<object, Service>();

  async function serviceFor(env: Env): Promise<Service> {
    const key = typeof options === "function" && env ? env : options;
    // Only the result is shared: a promise would strand its waiters if the request that made it were cancelled.
    const service =
      services.get(key) ?? (await openService(typeof options === "function" ? await options(env) : options, cache));
    services.set(key, service);
    return service;
  }

  const serve =
    (template: string, routes: readonly Route[]) =>
    async (context: Context): Promise<Response> => {
      const request = context.req.raw;
      const trace = startTrace(request, template);
      let service: Service | undefined;
      let response: Response;
      try {
        service = await serviceFor(context.env);
        SHARES.set(request, memory.open(service.limits.heldBytes));
        const exchange = openExchange(context, template, service, trace);
        response = await within(trace.span, () => dispatch(routes, exchange));
      } catch (error) {
        trace.error = error;
        response = problemResponse(publicError(error));
      }
      if (!response.headers.has("Cache-Control")) response.headers.set("Cache-Control", "no-store");
      response.headers.set("X-Content-Type-Options", "nosniff");
      const traced = endTrace(trace, request, response, service?.log, () => SHARES.get(request)?.close());
      return withCors(context, traced, service?.corsOrigins);
    };

  // The default router compiles every route during the first request.
  const app = new Hono<{ Bindings: Env }>({ router: new TrieRouter() });
  for (const template of new Set(ROUTES.map((route) => route.path))) {
    const routes = ROUTES.filter((route) => route.path === template);
    app.all(template.replace("{path}", "*").replace(/\{(\w+)\}/g, ":$1"), serve(template, routes));
  }
  // A host that mounts the app keeps its own answer for unknown paths, except below /v1.
  const [home, unknown] = [serve("/", homeRoutes), serve("/*", [])];
  app.notFound((context) => (context.req.path === "/" ? home : unknown)(context));
  return app.all("/v1/*", serve("/v1/*", []));
}
