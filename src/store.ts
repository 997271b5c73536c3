import type { Context } from "@opentelemetry/api";
import type { Bucket } from "./bucket/bucket.ts";
import { openBucket } from "./bucket/open.ts";
import { type Folder, subfolder } from "./bucket/scope.ts";
import { rootFolder } from "./bucket/store-time.ts";
import { type Id, parseId } from "./contract/ids.ts";
import type { LinkSigner } from "./contract/links.ts";
import type { Caller, Store } from "./contract/store.ts";
import { tenantPrefix, userPrefix } from "./layout/keys.ts";
import { tenantHandle } from "./operations/tenant.ts";
import type { UserFolder } from "./sessions/links.ts";
import { type RuntimeOptions, runtimeOf } from "./sessions/options.ts";
import { userHandle } from "./sessions/user.ts";

/** What `createStore` takes. */
export interface StoreOptions extends RuntimeOptions {
  /** The bucket, or a function that gives each tenant's. */
  bucket: Bucket | ((tenant: string) => Bucket);
  /** Needed only for links: `linkSigner({ url, secret })`, naming a server on the same bucket. */
  signLink?: LinkSigner;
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
  const { folderOf: _, ...store } = openStore(options);
  return store;
}

/** A store as the service has it. To serve a link or a share, it goes below the contract. */
export interface OpenStore extends Store {
  folderOf(caller: Caller): UserFolder;
}

export function openStore(options: StoreOptions, parentSpan?: Context): OpenStore {
  const runtime = runtimeOf(options);

  function tenantFolder(tenant: Id): Folder {
    const bucket = typeof options.bucket === "function" ? options.bucket(tenant) : options.bucket;
    return subfolder(rootFolder(openBucket(bucket, runtime, parentSpan), runtime), tenantPrefix(tenant));
  }

  function foldersOf(caller: Caller): [Folder, UserFolder] {
    const ids = { tenant: parseId(caller.tenant, "tenant"), user: parseId(caller.user, "user") };
    const tenant = tenantFolder(ids.tenant);
    return [tenant, { ...subfolder(tenant, userPrefix(ids.user)), ...ids, signLink: options.signLink }];
  }

  return {
    user: (caller) => userHandle(...foldersOf(caller)),
    folderOf: (caller) => foldersOf(caller)[1],
    tenant: (tenant) => tenantHandle(tenantFolder(parseId(tenant, "tenant"))),
  };
}
