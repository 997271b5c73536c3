import type * as z from "zod";
import { type Access, requireScope, SCOPES, type TokenScope } from "../src/auth/access.ts";
import { guardedTenant, guardedTenantList, guardedUser } from "../src/auth/guard.ts";
import { HaversackError } from "../src/contract/errors.ts";
import type { Workspace } from "../src/contract/files.ts";
import type { Limits } from "../src/contract/limits.ts";
import type { WorkspaceId } from "../src/contract/links.ts";
import type { HandleOptions, Pin, Store, User } from "../src/contract/store.ts";
import { HEADER, UNKNOWN_LIFE } from "../src/wire/headers.ts";
import type { Exchange } from "./exchange.ts";
import type { Answers, ReplyFor } from "./http/answers.ts";
import { decodeBody, parseJson, readBytes } from "./http/body.ts";
import { parseQuery } from "./http/validate.ts";
import { narrowedByPath, narrowedToFiles } from "./route-scopes.ts";

/** All that is said about a route besides its method and path: it serves validation, the handler's types and the OpenAPI document. */
export interface Description<Q extends z.ZodObject = z.ZodObject, B = unknown, A extends Answers = Answers> {
  summary: string;
  /**
   * The scope that the route needs at the least, checked before its body is read. "token" is any valid token.
   * `route-scopes.ts` says where a narrow scope will do for "read" or "write".
   */
  access: TokenScope | "token" | "link" | "public";
  /** The handler calls `confirmCredential` itself. Otherwise the app does, before it sends the answer. */
  confirmsToken?: boolean;
  query?: Q;
  /** A JSON body, read and checked before the handler runs. */
  body?: z.ZodType<B>;
  /** Bounds `body`; `metadataBytes` by default. */
  bodyLimit?: keyof Limits;
  /** By media type, the bodies that the handler reads itself; null for any bytes. */
  accepts?: Record<string, z.ZodType | null>;
  /** Request headers that the handler heeds. A condition that is not among them is refused. */
  headers?: readonly string[];
  /** A handler that returns anything else does not compile. Errors are thrown, and need no entry. */
  answers: A;
}

export interface Route extends Description {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** `{name}` is one segment. `{path}`, at the end, is all the rest and may be empty. */
  path: string;
  run(exchange: Exchange): Promise<Response>;
}

/** Declares a route, once for each prefix of its group. `Given` is what the group gives to its handlers. */
type DeclareRoute<Given> = <Q extends z.ZodObject, const A extends Answers, B = undefined>(
  method: Route["method"],
  path: string,
  route: Description<Q, B, A> & {
    handle(call: Exchange & Given & { query: z.output<Q>; body: B }): ReplyFor<A> | Promise<ReplyFor<A>>;
  },
) => Route[];

function pinOf({ headers }: Request): Pin | undefined {
  const life = headers.get(HEADER.life);
  if (life === null) return undefined;
  return life === UNKNOWN_LIFE ? {} : { life };
}

/** On a read, the other conditions only save bytes: browsers add them unasked, and the whole answer is never wrong. */
const CONDITIONS_OF_READS = ["If-Match", "If-Unmodified-Since"];
const CONDITIONS_OF_WRITES = [...CONDITIONS_OF_READS, "If-None-Match", "If-Modified-Since", "If-Range"];

/** A caller who states a condition counts on it, so one that the route does not heed is refused. */
function refuseUnheeded({ method, headers }: Request, route: Description): void {
  const conditions = method === "GET" || method === "HEAD" ? CONDITIONS_OF_READS : CONDITIONS_OF_WRITES;
  const unheeded = conditions.find((name) => headers.has(name) && !route.headers?.includes(name));
  if (unheeded)
    throw new HaversackError("invalid_request", `This route does not take ${unheeded}, so nothing was done.`);
}

/** Routes that share path prefixes and a first step, `prepare`, whose result each handler gets. */
export function routeGroup<Given>(
  prefixes: readonly string[],
  prepare: (exchange: Exchange & HandleOptions, route: Description, prefix: string) => Promise<Given>,
  narrowed: (declared: Description["access"], prefix: string) => Description["access"] = (declared) => declared,
): DeclareRoute<Given> {
  return (method, path, { handle, ...route }) =>
    prefixes.map((prefix) => ({
      ...route,
      access: narrowedByPath(narrowed(route.access, prefix), method, prefix + path),
      method,
      path: prefix + path,
      async run(exchange) {
        const { request, url, limits } = exchange;
        const pin = pinOf(request);
        const given = await prepare({ ...exchange, pin }, this, prefix);
        refuseUnheeded(request, route);
        const query = route.query && parseQuery(url.searchParams, route.query);
        const bytes = route.body && (await readBytes(request, limits, route.bodyLimit ?? "metadataBytes"));
        const body = route.body && bytes && parseJson(decodeBody(bytes), route.body, limits);
        const response = await handle({ ...exchange, ...given, query, body } as Parameters<typeof handle>[0]);
        // Always stated: a browser fills in what a 304 leaves out from its cache, which may be of an earlier life.
        if (pin) response.headers.set(HEADER.life, pin.life ?? UNKNOWN_LIFE);
        return response;
      },
    }));
}

async function signIn(exchange: Exchange, route: Description): Promise<{ access: Access; user: User }> {
  const access = await exchange.authenticate();
  const needed = SCOPES.find((scope) => scope === route.access);
  if (needed) requireScope(access, needed);
  return { access, user: guardedUser(await exchange.storeFor(access), access) };
}

export function workspaceAt(user: User, { kind, name }: WorkspaceId, options?: HandleOptions): Workspace {
  if (kind === "user" || kind === "tenant") return user.workspace(kind, name, options);
  return user.session(name, options)[kind === "notes" ? "notes" : "files"];
}

const SESSION = "/v1/sessions/{id}";
const NOTES = "/v1/sessions/{id}/notes";
const SHARED = "/v1/workspaces/{owner}/{name}";

function workspaceIdIn(prefix: string, { id = "", owner, name = "" }: Exchange["params"]): WorkspaceId {
  if (prefix !== SHARED) return { kind: prefix === NOTES ? "notes" : "session", name: id };
  if (owner === "user" || owner === "tenant") return { kind: owner, name };
  throw new HaversackError("not_found", `A workspace belongs to "user" or "tenant", not to "${owner}".`);
}

/** Needs no token. */
export const publicRoute = routeGroup([""], async () => ({}));

/** For the token's user. In this group and the next ones, the user, session, workspace or tenant enforces the token. */
export const userRoute = routeGroup(["/v1"], signIn);

export const sessionRoute = routeGroup([SESSION], async (exchange, route) => {
  const caller = await signIn(exchange, route);
  return { ...caller, session: caller.user.session(exchange.params.id ?? "", { pin: exchange.pin }) };
});

/** Three routes: on a session's files, on its notes, and on a shared workspace. */
export const workspaceRoute = routeGroup(
  [SESSION, NOTES, SHARED],
  async (exchange, route, prefix) => {
    const caller = await signIn(exchange, route);
    const workspaceId = workspaceIdIn(prefix, exchange.params);
    const workspace = workspaceAt(caller.user, workspaceId, { pin: exchange.pin });
    const label = exchange.url.searchParams.get("label");
    return { ...caller, workspaceId, workspace: label === null ? workspace : workspace.track(label) };
  },
  (declared, prefix) => (prefix === NOTES ? declared : narrowedToFiles(declared)),
);

/** An operator's calls pass no policy, so the token is confirmed before any of them begins. */
async function signInOperator(exchange: Exchange): Promise<[Store, Access]> {
  const access = await exchange.authenticate();
  const store = await exchange.storeFor(access);
  await exchange.confirmCredential();
  return [store, access];
}

export const adminRoute = routeGroup(["/v1/admin"], async (exchange) => ({
  tenant: guardedTenant(...(await signInOperator(exchange))),
}));

export const operatorRoute = routeGroup(["/v1/admin"], async (exchange) => ({
  listTenants: guardedTenantList(...(await signInOperator(exchange))),
}));
