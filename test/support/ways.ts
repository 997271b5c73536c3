import { afterAll, beforeAll } from "vitest";
import { createApp } from "../../functions/app.ts";
import { linkSigner, signToken } from "../../src/auth/index.ts";
import type { Bucket } from "../../src/bucket/bucket.ts";
import { createCache } from "../../src/bucket/cache.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { r2Bucket } from "../../src/bucket/r2/r2.ts";
import { type ClientOptions, createRemoteStore } from "../../src/client/index.ts";
import type { Limits } from "../../src/contract/limits.ts";
import type { Store } from "../../src/contract/store.ts";
import { createStore } from "../../src/store.ts";
import { systemClock } from "../../src/wire/clock.ts";
import { BACKENDS, type Backend } from "./backends.ts";
import { listen } from "./serve.ts";
import { SECRET, startWorker } from "./worker.ts";
import { bindingOf } from "./workerd.ts";

export interface Site {
  /** As fresh an instance as this way allows, on the same bucket. Its links work with the global `fetch`. */
  replica(): Store;
  bucket: Bucket;
}

interface SiteOptions {
  limits?: Partial<Limits>;
}

export interface Way {
  name: string;
  open(options: SiteOptions): Promise<Site & { close(): Promise<void> }>;
}

const WEEK = 7 * 24 * 3600;

/** A store over HTTP that signs its own tokens, each with a grant for every tenant workspace that it has opened. */
export function remoteStore(options: Omit<ClientOptions, "token">): Store {
  const workspaces: Record<string, "write"> = {};
  const store = createRemoteStore({
    ...options,
    token: ({ tenant, user }) => signToken({ secret: SECRET, tenant, user, workspaces, expiresIn: 2 * WEEK }),
    adminToken: (tenant) => signToken({ secret: SECRET, tenant, user: "operator", scopes: ["admin"] }),
    operatorToken: () => signToken({ secret: SECRET, tenant: "operators", user: "operator", scopes: ["operator"] }),
  });
  return {
    ...store,
    user(caller) {
      const user = store.user(caller);
      return {
        ...user,
        workspace(owner, name, options) {
          const workspace = user.workspace(owner, name, options);
          if (owner === "tenant") workspaces[`tenant:${name}`] = "write";
          return workspace;
        },
      };
    },
  };
}

const appOn = (bucket: Bucket, options: SiteOptions & { ring?: number }) =>
  createApp({ ...options, bucket, secret: SECRET, log: () => {} });

function library(backend: Backend): Way {
  // R2 has six slots of itself. Memory has them too, so that a ring is also tested without R2's pauses.
  const ring = backend.name === "memory" || backend.name === "r2" ? 6 : 1;
  return {
    name: `library on ${backend.name}, K=${ring}`,
    async open({ limits }) {
      const { bucket, close } = await backend.open();
      const links = await listen(appOn(bucket, { limits, ring }).fetch);
      const signLink = linkSigner({ url: links.url, secret: SECRET });
      return {
        bucket,
        replica: () => createStore({ bucket, limits, ring, signLink, cache: createCache(systemClock) }),
        close: () => links.stop().then(close),
      };
    },
  };
}

const inProcess: Way = {
  name: "client and app in process, K=1",
  async open({ limits }) {
    const bucket = memoryBucket();
    const { url, stop } = await listen(appOn(bucket, { limits }).fetch);
    function replica() {
      const app = appOn(bucket, { limits });
      return remoteStore({ url, limits, fetch: async (url, init) => app.request(url, init) });
    }
    return { bucket, replica, close: stop };
  },
};

const inWorkerd: Way = {
  name: "client and Worker in workerd, K=6",
  async open({ limits }) {
    const { url, miniflare, stop } = await startWorker({
      variables: { HAVERSACK_LIMITS: JSON.stringify(limits ?? {}) },
    });
    const bucket = r2Bucket(await bindingOf(miniflare));
    return { bucket, replica: () => remoteStore({ url, limits }), close: stop };
  },
};

export const WAYS: readonly Way[] = [...BACKENDS.map(library), inProcess, inWorkerd];

/** Call inside a `describe`; use the result inside its tests and hooks. */
export function useSite(way: Way, options: SiteOptions = {}): Site {
  let site: Awaited<ReturnType<Way["open"]>>;
  beforeAll(async () => {
    site = await way.open(options);
  });
  afterAll(() => site?.close());
  return {
    replica: () => site.replica(),
    get bucket() {
      return site.bucket;
    },
  };
}
