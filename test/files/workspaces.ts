import { setImmediate } from "node:timers/promises";
import { expect } from "vitest";
import type { Abilities, Bucket } from "../../src/bucket/bucket.ts";
import { createCache } from "../../src/bucket/cache.ts";
import { listPages } from "../../src/bucket/listing.ts";
import { NO_FENCE, type Scope } from "../../src/bucket/scope.ts";
import { rootFolder } from "../../src/bucket/store-time.ts";
import { withRetry } from "../../src/bucket/wrappers/retry.ts";
import { toText } from "../../src/contract/bytes.ts";
import type { ListOptions, SearchQuery, Workspace } from "../../src/contract/files.ts";
import { DEFAULT_LIMITS } from "../../src/contract/limits.ts";
import { openWorkspace } from "../../src/files/workspace.ts";
import { type Clock, systemClock } from "../../src/wire/clock.ts";
import { pages } from "../../src/wire/steps.ts";
import { streamFrom } from "../../src/wire/streams.ts";
import { STORES } from "../support/abilities.ts";
import type { Site } from "../support/ways.ts";

export const MiB = 1024 * 1024;

/** A new session's files, and a way to reach them again from a fresh replica. */
export function freshSession(site: Site) {
  const caller = { tenant: crypto.randomUUID(), user: "u" };
  const again = () => site.replica().user(caller).session("s").files;
  const session = site.replica().user(caller).session("s");
  return { caller, session, files: session.files, again, prefix: `tenants/${caller.tenant}/users/u/sessions/s/` };
}

/** A workspace at a bucket's root, with no session around it. `settle` waits for what it left running. */
export function bareWorkspace(store: Bucket, clock: Clock = systemClock, abilities: Abilities = STORES.r2) {
  const bucket = { ...store, abilities: async () => abilities };
  const deferred: Promise<unknown>[] = [];
  const defer = (work: Promise<unknown>) => void deferred.push(work.catch(() => {}));
  const runtime = { clock, cache: createCache(clock), limits: DEFAULT_LIMITS, defer, hold: async () => () => {} };
  const scope: Scope = { ...rootFolder(withRetry(bucket, clock), runtime), fence: NO_FENCE };
  async function settle() {
    while (deferred.length > 0) await Promise.all(deferred.splice(0));
  }
  return { files: openWorkspace(scope, () => Promise.reject(new Error("No links here."))), scope, settle };
}

/** Time that jumps to the next sleeper whenever nothing else can run. For buckets in memory. */
export function jumpingClock(): Clock {
  let now = 1_800_000_000_000;
  let seed = 1;
  const sleepers: { at: number; wake: () => void }[] = [];
  async function run() {
    while (sleepers.length > 0) {
      await setImmediate();
      const next = sleepers.sort((a, b) => a.at - b.at).shift();
      now = Math.max(now, next?.at ?? now);
      next?.wake();
    }
  }
  return {
    nonce: systemClock.nonce,
    now: () => now,
    random() {
      seed = (seed * 48271) % 0x7fffffff;
      return seed / 0x7fffffff;
    },
    sleep: (milliseconds) =>
      new Promise((wake) => {
        if (sleepers.push({ at: now + milliseconds, wake }) === 1) run();
      }),
  };
}

export const textAt = async (files: Workspace, path: string) => (await files.read(path))?.text();

export async function writeAll(files: Workspace, tree: Record<string, string | Uint8Array>) {
  const all = Object.entries(tree).map(([path, content]) => ({ path, content }));
  while (all.length > 0) await files.writeMany(all.splice(0, 100));
}

/** Every name of a listing, with a slash after a directory's. */
export async function namesIn(files: Workspace, path = "", options: ListOptions = { recursive: true }) {
  const names: string[] = [];
  for await (const page of pages(
    async (cursor) => (await files.list(path, { ...options, cursor })) ?? { entries: [] },
  )) {
    names.push(...page.entries.map(({ name, type }) => (type === "file" ? name : `${name}/`)));
  }
  return names;
}

/** Every match of every page, as `grep -rn` prints them. */
export async function grepIn(files: Workspace, query: SearchQuery) {
  const lines: string[] = [];
  for await (const { results } of pages((cursor) => files.search({ ...query, cursor }))) {
    for (const { path, matches } of results)
      for (const { line, text } of matches) lines.push(`${path}:${line}:${text}`);
  }
  return lines;
}

export async function keysHolding(bucket: Bucket, text: string, prefix = "") {
  const keys: string[] = [];
  for await (const { objects } of listPages(bucket, { prefix })) {
    for (const { key } of objects) {
      const object = await bucket.get(key);
      if (object && toText(await object.bytes()).includes(text)) keys.push(key);
    }
  }
  return keys;
}

/** Bytes in which no part equals another. */
export function patterned(size: number) {
  const words = new Uint32Array(Math.ceil(size / 4));
  for (let index = 0; index < words.length; index++) words[index] = Math.imul(index, 2654435761);
  return new Uint8Array(words.buffer, 0, size);
}

export function inPieces(bytes: Uint8Array, size = 300_001) {
  async function* pieces() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  return streamFrom(pieces());
}

export const sameBytes = (actual: Uint8Array | undefined, expected: Uint8Array) =>
  actual !== undefined && Buffer.compare(actual, expected) === 0;

export const refused = (code: string, message: RegExp = /./) => ({ code, message: expect.stringMatching(message) });
