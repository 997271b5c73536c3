import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import type { Bucket } from "../../src/bucket/bucket.ts";
import { listPages } from "../../src/bucket/listing.ts";
import { toText } from "../../src/contract/bytes.ts";
import type { Site } from "./ways.ts";

/** A tenant of its own on a site. Each call of `user`, `session` or `log` is on a fresh replica. */
export function newTenant(site: Site) {
  const tenant = randomUUID();
  const user = (name = "u") => site.replica().user({ tenant, user: name });
  const session = (id = "s") => user().session(id);
  return {
    tenant,
    user,
    session,
    log: (name?: string) => session().history(name),
    keys: () => keysIn(site.bucket, `tenants/${tenant}/`),
    holding: (text: string) => keysHolding(site.bucket, text, `tenants/${tenant}/`),
  };
}

export async function keysIn(bucket: Bucket, prefix = "tenants/") {
  const keys: string[] = [];
  for await (const page of listPages(bucket, { prefix })) keys.push(...page.objects.map(({ key }) => key));
  return keys;
}

export async function contentsOf(bucket: Bucket, prefix = "tenants/") {
  const contents = new Map<string, string>();
  for (const key of await keysIn(bucket, prefix)) {
    const object = await bucket.get(key);
    if (object) contents.set(key, toText(await object.bytes()));
  }
  return contents;
}

export async function keysHolding(bucket: Bucket, text: string, prefix?: string) {
  return [...(await contentsOf(bucket, prefix))].filter(([, body]) => body.includes(text)).map(([key]) => key);
}

/** Entries of `bytes` bytes each as JSONL, numbered from `from`. */
export function numbered(count: number, { from = 0, bytes = 1024 } = {}) {
  return Array.from({ length: count }, (_, index) => {
    const id = `m${from + index}`;
    return { id, text: "x".repeat(Math.max(bytes - 20 - id.length, 0)) };
  });
}

export const idsOf = (entries: readonly unknown[]) => entries.map((entry) => (entry as { id: string }).id);

export async function expectError(
  work: Promise<unknown> | (() => unknown),
  code: string,
  message: RegExp | string = /./,
) {
  const running = typeof work === "function" ? Promise.resolve().then(work) : work;
  await expect(running).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
}
