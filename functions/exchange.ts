import type { Context } from "hono";
import { routePath } from "hono/route";
import type { Access } from "../src/auth/access.ts";
import { openTicket, signerWith, type Ticket } from "../src/auth/links.ts";
import { counted } from "../src/bucket/wrappers/counted.ts";
import { HaversackError } from "../src/contract/errors.ts";
import type { Limits } from "../src/contract/limits.ts";
import type { OperatorAction } from "../src/contract/tenant.ts";
import type { Credential } from "../src/operations/policy/refusals.ts";
import { type OpenStore, openStore } from "../src/store.ts";
import { refuseForgery } from "./http/origin.ts";
import { SHARES } from "./memory.ts";
import type { Service } from "./service.ts";
import { contextOf, type Trace } from "./trace.ts";

/** One request, as a route sees it. */
export interface Exchange {
  request: Request;
  url: URL;
  /** The app's public URL, with the path that it is mounted under and no final slash. */
  base: string;
  /** Decoded. */
  params: Record<string, string | undefined>;
  /** The decoded `{path}`; "" when there is none. */
  path: string;
  limits: Limits;
  /** Origins whose pages may call the service, or "*". */
  corsOrigins: readonly string[];
  mcpTools: Service["mcpTools"];
  trace: Trace;
  subrequestsLeft(): number;
  authenticate(): Promise<Access>;
  openTicket(ticket: string): Promise<Ticket>;
  /** The first signs; all verify. */
  linkKeys: readonly CryptoKey[];
  /**
   * The tenant's store, which checks no scope. The links that it signs expire by `expiresAt`. Whether the caller's token
   * or link is revoked is asked beside the store's first reads: nothing is written before that is known.
   */
  storeFor(
    caller: Pick<Access, "tenant" | "user" | "expiresAt" | "issuedAt">,
    kind?: Credential["kind"],
  ): Promise<OpenStore>;
  /** Throws if the token or link is revoked. Nothing that was read may be sent until this has passed. */
  confirmCredential(): Promise<void>;
}

/** Hono passes malformed escapes through, which would give one id two spellings; so the URL is decoded here. */
function parseUrl(context: Context, url: URL, template: string): Pick<Exchange, "params" | "path"> & { mount: string } {
  try {
    decodeURIComponent(url.pathname + url.search);
  } catch {
    throw new HaversackError("invalid_request", 'The URL is not percent-encoded UTF-8. Write a literal "%" as "%25".');
  }
  const names = template.split("/").slice(1);
  const segments = url.pathname.split("/");
  const mount = segments.splice(0, routePath(context).split("/").length - names.length).join("/");
  const params: Exchange["params"] = {};
  for (const [index, name] of names.entries()) {
    if (!name.startsWith("{")) continue;
    const text = name === "{path}" ? segments.slice(index).join("/") : segments[index];
    params[name.slice(1, -1)] = decodeURIComponent(text ?? "");
  }
  return { mount, params, path: params.path ?? "" };
}

async function authenticate(context: Context, service: Service): Promise<Access> {
  if (service.authenticate) {
    const access = await service.authenticate(context);
    if (access) return access;
    throw new HaversackError("unauthorized", "Sign in first.");
  }
  const token = context.req.header("Authorization")?.match(/^Bearer +(\S+)$/i)?.[1];
  if (token) return service.verifyToken(token);
  throw new HaversackError("unauthorized", 'Send a token in the header "Authorization: Bearer <token>".');
}

/** Only Workers have an execution context; elsewhere, work goes on after the answer without one. */
function waitUntilOf(context: Context): ((work: Promise<unknown>) => void) | undefined {
  try {
    const execution = context.executionCtx;
    return (work) => execution.waitUntil(work);
  } catch {
    return undefined;
  }
}

export function openExchange(context: Context, template: string, service: Service, trace: Trace): Exchange {
  const url = new URL(context.req.url);
  const { mount, params, path } = parseUrl(context, url, template);
  const { bucket, limits, ring, cache, linkKeys, rateLimiter, subrequests = Number.POSITIVE_INFINITY } = service;
  const base = service.url?.replace(/\/$/, "") ?? url.origin + mount;
  const { corsOrigins = [] } = service;
  const request = context.req.raw;
  const subrequestsLeft = (): number => subrequests - (trace.tally?.requests ?? 0);
  let gate: OpenStore["credentialGate"];
  return {
    request,
    url,
    base,
    params,
    path,
    limits,
    corsOrigins,
    mcpTools: service.mcpTools,
    trace,
    subrequestsLeft,
    async authenticate() {
      if (service.authenticate) refuseForgery(request, { base, corsOrigins });
      return authenticate(context, service);
    },
    openTicket: (ticket) => openTicket(ticket, linkKeys),
    linkKeys,
    async storeFor({ tenant, user, expiresAt, issuedAt }, kind = "token") {
      trace.tenant = tenant;
      if (rateLimiter && !(await rateLimiter.limit({ key: tenant })).success) {
        throw new HaversackError("rate_limited", "This tenant is over its rate limit.", { retryAfter: 10 });
      }
      const meter = counted(typeof bucket === "function" ? await bucket(tenant) : bucket);
      trace.tally = meter.tally;
      // A host's own sign-in is no token, and is revoked only if it says when it was made.
      const isExempt = kind === "token" && service.authenticate && issuedAt === undefined;
      const credential = isExempt ? undefined : { kind, tenant, user, issuedAt };
      const signLink = signerWith(linkKeys[0], base, expiresAt, credential && (issuedAt ?? 0));
      const ofRequest = {
        waitUntil: waitUntilOf(context),
        hold: SHARES.get(request)?.hold,
        callsLeft: subrequestsLeft,
        onAction({ tenant: _, ...action }: OperatorAction): void {
          trace.action = { ...action, by: user };
        },
      };
      const options = { bucket: meter.bucket, limits, ring, cache, signLink, ...ofRequest };
      const store = openStore(options, contextOf(trace), credential);
      gate = store.credentialGate;
      const confirming = gate?.confirmCredential();
      if (gate?.isCredentialDoubted) await confirming;
      else confirming?.catch(() => {});
      return store;
    },
    confirmCredential: async () => gate?.confirmCredential(),
  };
}
