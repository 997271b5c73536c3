import pLimit from "p-limit";
import { type Bucket, OVERWRITE } from "../../src/bucket/bucket.ts";
import { listPages } from "../../src/bucket/listing.ts";
import { s3Bucket } from "../../src/bucket/s3/s3.ts";
import { createRemoteStore } from "../../src/client/index.ts";
import type { Progress } from "../../src/contract/calls.ts";
import { createStore, linkSigner, memoryBucket, type Store } from "../../src/index.ts";
import { slotsFor } from "../../src/log/slots.ts";
import { type Clock, systemClock } from "../../src/wire/clock.ts";
import { pages } from "../../src/wire/steps.ts";
import { SECRET } from "../../test/support/worker.ts";
import { toJsonl } from "../inputs.ts";
import { waitUntil } from "../rig/deferred.ts";
import type { Rig } from "../rig/rig.ts";
import { type Server, TENANT, tokenOf } from "../rig/servers.ts";
import type { Calls, Contender, LibraryCalls } from "./contender.ts";

const IDLE_MS = 3_600_000;

/** One way to call a session. Each session has a user of its own, with the same id. */
export type Interface = (store: Store, id: string) => Partial<Calls>;

/** How a session's history is seeded. By default it is grown by 1,000 commits, so its chunks are those of a log in use. */
export interface Growth {
  through?: Interface;
  commits?: number;
}

/** Where the store is, for the instance with this number. */
export interface Site {
  rig: Rig;
  store(instance: number): Store;
  /** The bucket is taken for R2: a log has several slots, and writes are paced. */
  likeR2: boolean;
}

/** The default ring, for a store that is in memory and so must be told. */
export function ringOf(likeR2: boolean): number {
  const site = { runtime: {}, bucket: { throttlesKeys: likeR2 } };
  return slotsFor(site as Parameters<typeof slotsFor>[0]);
}

export const idsOf = (id: string): { tenant: string; user: string; session: string } => ({
  tenant: TENANT,
  user: id,
  session: id,
});

export async function everyPage<T extends Progress>(page: (cursor: string | undefined) => Promise<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const result of pages(page)) all.push(result);
  return all;
}

export function storeCalls(store: Store, id: string): LibraryCalls {
  const user = store.user(idsOf(id));
  const session = user.session(id);
  const [history, { files }] = [session.history(), session];
  return {
    load: async () => (await history.read()).entries,
    last: async (last) => (await history.read({ last })).entries,
    append: (entries) => history.append(entries),
    find: async (text) => (await everyPage((cursor) => user.search({ text, cursor }))).flatMap((p) => p.matches).length,
    read: async (path) => (await files.read(path))?.text(),
    write: (path, content) => files.write(path, content),
    stat: async (path) => (await files.stat(path))?.size,
    async list(directory) {
      const listings = await everyPage(async (cursor) => (await files.list(directory, { cursor })) ?? Promise.reject());
      return listings.flatMap(({ entries }) => entries.map(({ name }) => `${directory}/${name}`));
    },
    edit: (path, oldText, newText) => files.edit(path, [{ oldText, newText }]),
    remove: (path) => files.delete(path),
    async search(pattern) {
      const found = await everyPage((cursor) => files.search({ pattern, cursor }));
      return found.flatMap(({ results }) => results.map(({ path }) => path));
    },
    link: async (path) => (await files.link(path)).url,
    newest: async () => (await user.sessions({ limit: 50 })).sessions.map((each) => each.id),
    import: (entries) => history.import(toJsonl(entries)),
    zip: async () => new Response(await session.zip()).bytes(),
    delete: () => session.delete(),
    handles: { store, user, session },
  };
}

async function copy(from: Bucket, to: Bucket): Promise<void> {
  for await (const { objects } of listPages(from, { prefix: "tenants/" })) {
    await pLimit(8).map(objects, async ({ key }) => {
      const object = await from.get(key);
      if (object) await to.put(key, await object.bytes(), OVERWRITE, object);
    });
  }
}

/** Grows the session in memory, which is quicker, and copies its objects. It was last written to an hour ago. */
function seeder({ rig, likeR2 }: Site, { through = storeCalls, commits = 1000 }: Growth): Contender["seed"] {
  return async ({ entries = [], files = {}, sessions = 0, threadAt }) => {
    let now = Date.now() - IDLE_MS;
    const clock: Clock = { ...systemClock, now: () => now };
    const [id, bucket] = [crypto.randomUUID(), memoryBucket()];
    const store = createStore({ bucket, clock, ring: ringOf(likeR2) });
    const user = store.user(idsOf(id));
    for (let index = 0; index < sessions; index++, now++) {
      const session = user.session(`s${index}`);
      await session.update({ title: "A chat", metadata: threadAt && { pinned: index === 0 } });
      if (threadAt) await session.history().append(threadAt(index));
    }
    const { append } = through(store, id);
    const batch = Math.ceil(entries.length / commits);
    for (let from = 0; from < entries.length; from += batch) await append?.(entries.slice(from, from + batch));
    for (const [path, content] of Object.entries(files)) await user.session(id).files.write(path, content);
    await copy(bucket, s3Bucket(rig.direct));
    return id;
  };
}

export function inProcess(rig: Rig, likeR2 = false): Site {
  const signLink = linkSigner({ url: rig.node.url, secret: SECRET });
  const bucketOf = (instance: number): Bucket => ({ ...s3Bucket(rig.through(instance)), throttlesKeys: likeR2 });
  return { rig, likeR2, store: (instance) => createStore({ bucket: bucketOf(instance), signLink, waitUntil }) };
}

/** A client of the server. It signs each user's token once, as a host would. */
export function clientOf({ url }: Pick<Server, "url">, fetch?: typeof globalThis.fetch): Store {
  let token: Promise<string> | undefined;
  return createRemoteStore({ url, fetch, token: ({ user }) => (token ??= tokenOf(user)) });
}

export const overHttp = (rig: Rig, server: Server, likeR2 = false): Site => ({
  rig,
  likeR2,
  store: () => clientOf(server),
});

/** Haversack at one site, through one interface. */
export function haversack(name: string, site: Site, calls: Interface = storeCalls, growth: Growth = {}): Contender {
  return {
    name,
    remembers: true,
    library: (id) => storeCalls(inProcess(site.rig).store(0), id),
    seed: seeder(site, growth),
    open: (id, instance = 0) => calls(site.store(instance), id),
  };
}

/** The library, and the client with each kind of server. */
export function waysIn(rig: Rig, likeR2 = false): Contender[] {
  return [
    haversack("Haversack", inProcess(rig, likeR2)),
    { ...haversack("via Worker", overHttp(rig, rig.worker, likeR2)), single: true },
    { ...haversack("via Node server", overHttp(rig, rig.node, likeR2)), single: true },
  ];
}
