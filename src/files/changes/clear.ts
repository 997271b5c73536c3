import type { ObjectHead } from "../../bucket/bucket.ts";
import { type Folder, readAdmitted, type Scope, unfenced } from "../../bucket/scope.ts";
import { pathOf } from "../../layout/keys.ts";
import { CLAIM_MS, CLOCK_SKEW_MS, DELETE_LANDS_MS, KEY_INTERVAL_MS, NOTICE_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { inParallel } from "../parallel.ts";
import { inOrder } from "../paths.ts";
import { versionsBetween } from "../present-versions.ts";
import { claimBody, claimMetadata } from "./claims.ts";
import { graceIn, listNotices, placeOf } from "./notices.ts";
import { replaceSeen } from "./replace.ts";
import type { Replacement } from "./replacement.ts";
import { sending } from "./replacement.ts";

/** A claim that this call holds. */
export interface Claim {
  object: ObjectHead;
  sentAt: number;
}

export function claimOn({ bucket, runtime }: Folder, key: string, until: number): Replacement {
  const body = claimBody(runtime.clock.nonce());
  return { ...sending(bucket, pathOf(key), body, "text/plain"), metadata: claimMetadata(until) };
}

/** The claims on paths that no writer has given notice of. One who is about to finish is waited for. */
async function unopposed(folder: Folder, claims: readonly Claim[]): Promise<Claim[]> {
  const { clock } = folder.runtime;
  let free: Claim[] = [];
  async function readCurrent(): Promise<TryAgain | undefined> {
    const notices = await listNotices(folder, "write");
    // safeguard: heed-writers
    const live = notices.filter(({ modifiedAt }) => clock.now() - modifiedAt < NOTICE_MS + CLOCK_SKEW_MS);
    free = claims.filter(({ object }) => !live.some(({ place }) => place === placeOf(pathOf(object.key))));
    return free.length < claims.length ? new TryAgain(undefined) : undefined;
  }
  await retry(clock, readCurrent, 2 * KEY_INTERVAL_MS).catch(() => {});
  return free;
}

/** The claims that a DELETE may be sent for now. */
async function deletable(scope: Scope, wanted: readonly Claim[]): Promise<Claim[]> {
  const ageOf = ({ sentAt }: Claim): number => scope.runtime.clock.now() - sentAt;
  if (wanted.length === 0) return [];
  // A session's delete that starts after this look will see the claims, and wait for their DELETE.
  // safeguard: claim-then-record
  let claims = await readAdmitted(scope.fence, () => unopposed(scope, wanted));
  // By now an upload, or a session's delete, may have come and gone.
  // safeguard: claim-stands
  if (claims.some((claim) => ageOf(claim) >= graceIn(scope))) {
    const paths = inOrder(claims.map(({ object }) => pathOf(object.key)));
    const versions = await versionsBetween(scope.bucket, paths[0] ?? "", paths.at(-1) ?? "");
    claims = claims.filter(({ object }) => versions.get(pathOf(object.key)) === object.etag);
  }
  // safeguard: claim-in-time
  return claims.filter((claim) => ageOf(claim) <= CLAIM_MS - DELETE_LANDS_MS);
}

/** Lets writers replace a claim at once, since no DELETE will follow. */
function release(scope: Scope, { key, etag }: ObjectHead): Promise<void> {
  return replaceSeen<ObjectHead, void>(unfenced(scope), {
    path: pathOf(key),
    async readCurrent() {
      const found = await scope.bucket.head(key);
      // Its own holder has nobody to wait for.
      return found?.etag === etag ? { ...found, metadata: { ...found.metadata, ...claimMetadata(0) } } : null;
    },
    plan: (_, found) => (found ? { next: () => claimOn(scope, key, 0), result: () => {} } : { answer: undefined }),
  });
}

/**
 * Deletes the claims that may go, and releases the others. True if none is left. Their files are gone either way, so
 * this never fails.
 */
export async function clearClaims(
  scope: Scope,
  claims: readonly Claim[],
  mayGo: (claim: ObjectHead) => boolean,
): Promise<boolean> {
  const wanted = claims.filter(({ object }) => mayGo(object));
  const going = await deletable(scope, wanted).catch((): Claim[] => []);
  const kept = claims.filter((claim) => !going.includes(claim));
  const keys = going.map(({ object }) => object.key);
  // A second DELETE could free the key while the first can still land.
  // safeguard: one-delete
  const options = { once: true };
  const [deleted] = await Promise.allSettled([
    keys.length > 0 && scope.bucket.delete(keys, options),
    inParallel(kept, ({ object }) => release(scope, object).catch(() => {})),
  ]);
  return deleted.status === "fulfilled" && kept.length === 0;
}
