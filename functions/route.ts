import type * as z from "zod";
import { type Access, requireScope, type TokenScope } from "../src/auth/access.ts";
import { guardedTenant, guardedUser } from "../src/auth/guard.ts";
import { HaversackError } from "../src/contract/errors.ts";
import type { Workspace } from "../src/contract/files.ts";
import type { Limits } from "../src/contract/limits.ts";
import type { WorkspaceId } from "../src/contract/links.ts";
import type { User } from "../src/contract/store.ts";
import type { Exchange } from "./exchange.ts";
import { decodeBody, parseJson, readBytes } from "./http/body.ts";
import { parseQuery } from "./http/validate.ts";

/** A status's JSON schema, its media type, or null for no body. */
export type Answer = z.ZodType | string | null;

/** All that is said about a route, once: it serves validation, the handler's types and the OpenAPI document. */
export interface Description<Q extends z.ZodObject = z.ZodObject, B = unknown> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** `{name}` is one segment. `{path}`, at the end, is all the rest and may be empty. */
  path: string;
  summary: string;
  /** The scope that the route needs at the least, checked before its body is read. "token" is any valid token. */
  access: TokenScope | "token" | "link" | "public";
  query?: Q;
  /** A JSON body, read and checked before the handler runs. */
  body?: z.ZodType<B>;
  /** Bounds `body`; `metadataBytes` by default. */
  bodyLimit?: keyof Limits;
  /** By media type, the bodies that the handler reads itself; null for any bytes. */
  accepts?: Record<string, z.ZodType | null>;
  /** Request headers that the handler heeds. */
  headers?: readonly string[];
  answers: Record<number, Answer>;
}

export interface Route extends Description {
  run(exchange: Exchange): Promise<Response>;
}

interface Declaration<Q extends z.ZodObject, B, Handles> extends Description<Q, B> {
  /** The response's headers must be mutable, as those of any constructed `Response` are. */
  handle(call: Exchange & Handles & { query: z.output<Q>; body: B }): Promise<Response> | Response;
}

type Declare<Handles> = <Q extends z.ZodObject, B = undefined>(declaration: Declaration<Q, B, Handles>) => Route[];

/** Makes a function that declares a route below each prefix, whose handler gets what `resolve` returns. */
export function routesBelow<Handles>(
  prefixes: readonly string[],
  resolve: (exchange: Exchange, route: Description, prefix: string) => Promise<Handles>,
): Declare<Handles> {
  return ({ handle, ...route }) =>
    prefixes.map((prefix) => ({
      ...route,
      path: prefix + route.path,
      async run(exchange) {
        const { request, url, limits } = exchange;
        const handles = await resolve(exchange, route, prefix);
        const query = route.query && parseQuery(url.searchParams, route.query);
        const bytes = route.body && (await readBytes(request, limits, route.bodyLimit ?? "metadataBytes"));
        const body = route.body && bytes && parseJson(decodeBody(bytes), route.body);
        return handle({ ...exchange, ...handles, query, body } as Parameters<typeof handle>[0]);
      },
    }));
}

async function signIn(exchange: Exchange, route: Description): Promise<{ access: Access; user: User }> {
  const access = await exchange.authenticate();
  if (route.access === "read" || route.access === "write") requireScope(access, route.access);
  return { access, user: guardedUser(await exchange.storeFor(access), access) };
}

export function workspaceAt(user: User, { kind, name }: WorkspaceId): Workspace {
  if (kind === "user" || kind === "tenant") return user.workspace(kind, name);
  return user.session(name)[kind === "notes" ? "notes" : "files"];
}

const SESSION = "/v1/sessions/{id}";
const NOTES = "/v1/sessions/{id}/notes";
const SHARED = "/v1/workspaces/{owner}/{name}";

function placeIn(prefix: string, { id = "", owner, name = "" }: Exchange["params"]): WorkspaceId {
  if (prefix !== SHARED) return { kind: prefix === NOTES ? "notes" : "session", name: id };
  if (owner === "user" || owner === "tenant") return { kind: owner, name };
  throw new HaversackError("not_found", `A workspace belongs to "user" or "tenant", not to "${owner}".`);
}

/** Needs no token. */
export const publicRoute: Declare<object> = routesBelow([""], async () => ({}));

/** Below `/v1`, for the token's user. Here and below, every handle enforces the token. */
export const userRoute = routesBelow(["/v1"], signIn);

export const sessionRoute = routesBelow([SESSION], async (exchange, route) => {
  const caller = await signIn(exchange, route);
  return { ...caller, session: caller.user.session(exchange.params.id ?? "") };
});

/** Three routes: on a session's files, on its notes, and on a shared workspace. */
export const workspaceRoute = routesBelow([SESSION, NOTES, SHARED], async (exchange, route, prefix) => {
  const caller = await signIn(exchange, route);
  const place = placeIn(prefix, exchange.params);
  return { ...caller, place, workspace: workspaceAt(caller.user, place) };
});

export const adminRoute = routesBelow(["/v1/admin"], async (exchange) => {
  const access = await exchange.authenticate();
  return { tenant: guardedTenant(await exchange.storeFor(access), access) };
});
