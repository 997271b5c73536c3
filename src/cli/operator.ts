import type { TokenScope } from "../auth/access.ts";
import { signToken } from "../auth/tokens.ts";
import { createRemoteStore } from "../client/index.ts";
import { HaversackError } from "../contract/errors.ts";
import type { Store } from "../contract/store.ts";
import type { OperatorAction, Tenant } from "../contract/tenant.ts";
import { secretIn } from "./identity.ts";
import { LOCAL_CALLER, notedServer } from "./local.ts";
import { warn } from "./output.ts";
import { findStorage, type Storage } from "./storage.ts";

export interface OperatorOptions {
  data: string;
  url?: string;
  /** It names the tenant itself. */
  token?: string;
  tenant?: string;
  /** Who is named in the log. */
  by?: string;
  json?: boolean;
}

const nameOf = ({ by }: Pick<OperatorOptions, "by">): string =>
  by ?? `cli:${process.env.USER ?? process.env.USERNAME ?? "unknown"}`;

/** Where no service sees the action, the command writes the line that the service would have, on stderr. */
export function logAction(
  options: Pick<OperatorOptions, "by">,
  { tenant, ...action }: Omit<Partial<OperatorAction>, "name"> & { name: string },
): void {
  warn(JSON.stringify({ time: new Date().toISOString(), tenant, action: { ...action, by: nameOf(options) } }));
}

function overHttp(url: string, options: OperatorOptions): Store {
  const isLocal = new URL(url).origin === notedServer(options.data)?.url;
  const tokenFor = (scope: TokenScope, tenant: string): string | Promise<string> =>
    options.token ?? signToken({ secret: secretIn(options, isLocal), tenant, user: nameOf(options), scopes: [scope] });
  return createRemoteStore({
    url,
    token: () => "",
    adminToken: (tenant) => tokenFor("admin", tenant),
    // The service lists the bucket of the token's tenant, and one that it does not know has the shared bucket.
    operatorToken: () => tokenFor("operator", options.tenant ?? LOCAL_CALLER.tenant),
  });
}

async function inProcess({ disk }: Storage, options: OperatorOptions): Promise<Store[]> {
  const [{ optionsFrom, sweepsIn }, { createStore }] = await Promise.all([
    import("../../functions/settings.ts"),
    import("../store.ts"),
  ]);
  const { bucket: given, limits, ring } = await optionsFrom(process.env, disk);
  const buckets =
    options.tenant === undefined
      ? (await sweepsIn(process.env, disk)).map(({ bucket }) => bucket)
      : [typeof given === "function" ? await given(options.tenant) : given];
  const onAction = (action: OperatorAction): void => logAction(options, action);
  return buckets.map((bucket) => createStore({ bucket, limits, ring, onAction }));
}

/** The service's store, or one on the tenant's bucket, or without a tenant one on each of the deployment's buckets. */
export async function connectStores(options: OperatorOptions): Promise<Store[]> {
  if (options.url) return [overHttp(options.url, options)];
  const storage = await findStorage(options.data, "or give --url, or set S3_BUCKET");
  if (storage.server) return [overHttp(storage.server.url, options)];
  if (options.token) throw new HaversackError("misconfigured", "A token needs a running service. Give its --url.");
  return inProcess(storage, options);
}

/** No tenant is ever guessed, or taken from the environment. */
export async function connectTenant(options: OperatorOptions): Promise<Tenant> {
  if ((options.tenant ?? options.token) === undefined)
    throw new HaversackError("misconfigured", "Say which tenant: give --tenant, or a --token of that tenant.");
  const [store] = await connectStores(options);
  return (store as Store).tenant(options.tenant ?? "of the token");
}
