import type { Context } from "@opentelemetry/api";
import type { Bucket } from "./bucket/bucket.ts";
import { openBucket } from "./bucket/open.ts";
import { type Folder, subfolder } from "./bucket/scope.ts";
import { rootFolder } from "./bucket/store-time.ts";
import { HaversackError } from "./contract/errors.ts";
import { type Id, parseId } from "./contract/ids.ts";
import type { LinkSigner } from "./contract/links.ts";
import type { Caller, Store } from "./contract/store.ts";
import type { OperatorAction } from "./contract/tenant.ts";
import { tenantPrefix, userPrefix } from "./layout/keys.ts";
import { segmentOf } from "./layout/segment.ts";
import { Gate } from "./operations/policy/gate.ts";
import { governedUser } from "./operations/policy/handles.ts";
import { held } from "./operations/policy/hold.ts";
import type { Credential } from "./operations/policy/refusals.ts";
import { tenantHandle } from "./operations/tenant.ts";
import { listTenants } from "./operations/tenants.ts";
import { measureNow } from "./operations/usage/usage.ts";
import type { UserFolder } from "./sessions/links.ts";
import { type RuntimeOptions, runtimeOf } from "./sessions/options.ts";
import { userHandle } from "./sessions/user.ts";

/** What `createStore` takes. */
export interface StoreOptions extends RuntimeOptions {
  /** The bucket, or a function that gives each tenant's. */
  bucket: Bucket | ((tenant: string) => Bucket);
  /** Needed only for links: `linkSigner({ url, secret })`, naming a server on the same bucket. */
  signLink?: LinkSigner;
  /** Told of each change of a policy, revocation and erasure before it is made, for your audit log. */
  onAction?: (action: OperatorAction) => void;
}

/**
 * Haversack in this process, straight over a bucket. It does no I/O until it is used, and it trusts its caller.
 *
 * @example
 * const store = createStore({ bucket: s3Bucket({ bucket: "agents" }) });
 * const session = store.user({ tenant: "acme", user: "u1" }).session("thread-1");
 * await session.history().append([{ role: "user", content: "Hello" }]);
 */
export function createStore(options: StoreOptions): Store {
  const { user, tenant, tenants } = openStore(options);
  return { user, tenant, tenants };
}

/** A store as the service has it. To serve a link or a share, it goes below the contract. */
export interface OpenStore extends Store {
  folderOf(caller: Caller): UserFolder;
  /** Present if the store was opened for a credential. Its writes heed a revocation, and its reads do not. */
  credentialGate?: Gate;
}

export function openStore(options: StoreOptions, parentSpan?: Context, credential?: Credential): OpenStore {
  const runtime = runtimeOf(options);

  function openTenant(tenant: Id): { bucket: Bucket; root: Folder; gate: Gate } {
    const given = typeof options.bucket === "function" ? options.bucket(tenant) : options.bucket;
    const bucket = openBucket(given, runtime, parentSpan);
    const root = rootFolder(bucket, runtime);
    return { bucket, root, gate: new Gate(root, bucket.format, segmentOf(tenant), credential) };
  }

  // Opened once, so that the check of the credential shares the first reads of the call that it covers.
  const own = credential && openTenant(parseId(credential.tenant, "tenant"));
  const tenantOf = (tenant: Id): ReturnType<typeof openTenant> =>
    own && tenant === credential.tenant ? own : openTenant(tenant);

  const idsOf = ({ tenant, user }: Caller): { tenant: Id; user: Id } => ({
    tenant: parseId(tenant, "tenant"),
    user: parseId(user, "user"),
  });

  function foldersIn(root: Folder, ids: ReturnType<typeof idsOf>): [Folder, UserFolder] {
    const tenant = subfolder(root, tenantPrefix(ids.tenant));
    const links = { signLink: options.signLink, issuedAt: credential && (credential.issuedAt ?? 0) };
    return [tenant, { ...subfolder(tenant, userPrefix(ids.user)), ...ids, ...links }];
  }

  return {
    user(caller) {
      const ids = idsOf(caller);
      const { bucket, root, gate } = tenantOf(ids.tenant);
      const prefixes = { tenant: tenantPrefix(ids.tenant), user: tenantPrefix(ids.tenant) + userPrefix(ids.user) };
      const owner = {
        gate,
        limits: runtime.limits,
        prefixes,
        measure: (unit: string) => measureNow(root, unit),
      };
      return governedUser(owner, (hold) =>
        userHandle(...foldersIn(hold ? { ...rootFolder(held(bucket, hold), runtime), heldFor: hold.id } : root, ids)),
      );
    },
    tenant(tenant) {
      const id = parseId(tenant, "tenant");
      return tenantHandle(subfolder(tenantOf(id).root, tenantPrefix(id)), id, options.onAction);
    },
    async tenants(page = {}) {
      if (typeof options.bucket !== "function")
        return listTenants(own?.root ?? rootFolder(openBucket(options.bucket, runtime, parentSpan), runtime), page);
      const message = "This store has a bucket for each tenant. To list one bucket's tenants, make a store on it.";
      throw new HaversackError("not_supported", message);
    },
    folderOf(caller) {
      const ids = idsOf(caller);
      return foldersIn(tenantOf(ids.tenant).root, ids)[1];
    },
    credentialGate: own?.gate,
  };
}
