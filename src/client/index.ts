import { HaversackError } from "../contract/errors.ts";
import { parseId } from "../contract/ids.ts";
import { checkInteger } from "../contract/limits.ts";
import type { Caller, HandleOptions, Pin, Store, Tenant, User } from "../contract/store.ts";
import { HEADER, UNKNOWN_LIFE } from "../wire/headers.ts";
import { remoteSession } from "./session.ts";
import { type Call, type ClientOptions, createTransport, segment, type Transport } from "./transport.ts";
import { remoteWorkspace } from "./workspace.ts";

export * from "../contract/index.ts";
export { pages } from "../wire/steps.ts";
export { withFreshLinks } from "./message-links.ts";
export { openShare } from "./shares.ts";
export type { ClientOptions };

/** The service, with each request held to the pin's life. The first answer that names a life fills an empty pin. */
function pinnedApi(options: ClientOptions, pin: Pin): Transport {
  const { fetch: send = (url, init) => fetch(url, init) } = options;
  async function request(url: string, init: RequestInit): Promise<Response> {
    const headers = new Headers(init.headers);
    headers.set(HEADER.life, pin.life ?? UNKNOWN_LIFE);
    const response = await send(url, { ...init, headers });
    const life = response.headers.get(HEADER.life) ?? UNKNOWN_LIFE;
    if (life !== UNKNOWN_LIFE) pin.life ??= life;
    return response;
  }
  return createTransport({ ...options, fetch: request }).withPath("/v1");
}

/**
 * The sessions and workspaces of the token's user, over HTTP.
 *
 * @example
 * const user = createClient({ url: "https://storage.example.com", token });
 * await user.session("trip").history().append([{ role: "user", content: "Hello" }]);
 */
export function createClient(options: ClientOptions): User {
  const api = createTransport(options).withPath("/v1");
  const apiFor = (handle?: HandleOptions): Transport => (handle?.pin ? pinnedApi(options, handle.pin) : api);
  return {
    session: (id, handle) => remoteSession(apiFor(handle), id),
    workspace: (owner, name, handle) =>
      remoteWorkspace(apiFor(handle).withPath(`/workspaces${segment(owner, "owner")}${segment(name, "workspace")}`)),
    sessions: (query) => api.json({ path: "/sessions", query: { ...query, where: JSON.stringify(query?.where) } }),
    search: (query) => api.json({ path: "/search", query }),
    async fork(from, to, { stepwise, cursor, ...options } = {}) {
      const path = `/sessions${segment(from, "session")}/fork`;
      return api.steps(
        { method: "POST", path, json: { ...options, to: parseId(to, "session") } },
        { stepwise, cursor },
      );
    },
  };
}

function remoteTenant({ json, steps }: Transport): Tenant {
  const get =
    (path: string) =>
    <T>(query?: object): Promise<T> =>
      json({ path, query });
  const send =
    (method: Call["method"], path: string) =>
    <T>(body: object = {}): Promise<T> =>
      json({ method, path, json: body, repeat: "safe" });
  return {
    users: get("/users"),
    async usage(options = {}) {
      const user = options.user === undefined ? undefined : parseId(options.user, "user");
      return steps({ path: "/usage", query: { user } }, options);
    },
    recordedUsage: get("/usage/recorded"),
    policy: get("/policy"),
    async setPolicy(changes) {
      // JSON would turn NaN into null, which lifts the quota.
      checkInteger("quotaBytes", changes?.quotaBytes ?? undefined);
      return send("PATCH", "/policy")(changes);
    },
    revoke: send("POST", "/revoke"),
    unrevoke: send("POST", "/unrevoke"),
    async deletePolicy() {
      await json({ method: "DELETE", path: "/policy", repeat: "safe" });
    },
    eraseUser: async (user, options) =>
      steps({ method: "DELETE", path: `/users${segment(user, "user")}`, repeat: "safe" }, options),
    erase: (options) => steps({ method: "DELETE", path: "/tenant", repeat: "safe" }, options),
  };
}

/** A client's options, with a token for each caller in place of one for all. */
export interface RemoteStoreOptions extends Omit<ClientOptions, "token"> {
  /** Asked before every request. */
  token(caller: Caller): string | Promise<string>;
  /** Gives a token with the `admin` scope, for `tenant()`. */
  adminToken?(tenant: string): string | Promise<string>;
  /** Gives a token with the `operator` scope, for `tenants()`. */
  operatorToken?(): string | Promise<string>;
}

/** A `Store` over HTTP, for a server that acts for many users. */
export function createRemoteStore({ token, adminToken, operatorToken, ...options }: RemoteStoreOptions): Store {
  function adminApi(token: ClientOptions["token"], name: string): Transport {
    if (!token) throw new HaversackError("misconfigured", `Give createRemoteStore an ${name} function.`);
    return createTransport({ ...options, token }).withPath("/v1/admin");
  }
  return {
    user(caller) {
      // A copy, so that the handle keeps its user if the caller's object is changed.
      const own = { ...caller, tenant: parseId(caller.tenant, "tenant"), user: parseId(caller.user, "user") };
      return createClient({ ...options, token: () => token(own) });
    },
    tenant(tenant) {
      parseId(tenant, "tenant");
      return remoteTenant(adminApi(adminToken && (() => adminToken(tenant)), "adminToken"));
    },
    tenants: async (query) => adminApi(operatorToken, "operatorToken").json({ path: "/tenants", query }),
  };
}
