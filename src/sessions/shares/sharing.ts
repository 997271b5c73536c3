import { readAdmitted } from "../../bucket/scope.ts";
import type { PageOptions } from "../../contract/calls.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { Share, ShareList, Sharing } from "../../contract/shares.ts";
import { inParallel } from "../../files/parallel.ts";
import { shareKey, shareOfKey } from "../../layout/keys.ts";
import { SESSION_PARTS } from "../../layout/parts.ts";
import { cursorsOf } from "../../wire/cursor.ts";
import type { UserFolder } from "../links.ts";
import type { OpenSession } from "../open-session.ts";
import { lifeOf, readRecord } from "../record/record.ts";
import { signerOf } from "../signer.ts";
import { createShare } from "./create.ts";
import { readTerms, type StoredTerms, termsOf } from "./stored.ts";

/** Each share is one GET, and a Worker on the free plan may make 50 calls. */
const PAGE_SHARES = 40;

type SharedSession = OpenSession & UserFolder;

async function shareOf(session: SharedSession, id: string, terms: StoredTerms): Promise<Share> {
  const { tenant, user, ids } = session;
  const { life, expiresAt, issuedAt = terms.createdAt } = terms;
  const allows = { kind: "share", id, life, expiresAt, issuedAt } as const;
  const { url } = await signerOf(session)({ tenant, user, place: { kind: "session", name: ids.id }, allows }, 0);
  return { id, url, log: terms.log, ...termsOf(terms) };
}

async function listShares(session: SharedSession, { cursor, limit = PAGE_SHARES }: PageOptions): Promise<ShareList> {
  checkInteger("limit", limit, 1);
  const cursors = cursorsOf(["shares", session.prefix], { after: "" });
  const after = cursors.parse(cursor).after || undefined;
  const [{ record }, { objects, next }] = await Promise.all([
    readRecord(session),
    session.bucket.list({ prefix: SESSION_PARTS.shares, after, limit: Math.min(limit, PAGE_SHARES) }),
  ]);
  if (record?.status !== "active") return { shares: [] };
  const damaged: string[] = [];
  const shares = await inParallel(objects, async ({ key }) => {
    const id = shareOfKey(key);
    const terms = await readTerms(session, id).catch((error: unknown) => {
      if (!hasCode(error, "damaged", "unsupported_format")) throw error;
      return void damaged.push(id);
    });
    const isLive = terms?.life === lifeOf(record) && !((terms.expiresAt ?? Number.NaN) <= session.runtime.clock.now());
    return isLive ? [await shareOf(session, id, terms)] : [];
  });
  const progress = cursors.at(next !== undefined && { after: next });
  return { shares: shares.flat(), ...(damaged.length > 0 && { damaged: damaged.sort() }), ...progress };
}

async function unshare({ bucket, fence }: OpenSession, id: string): Promise<boolean> {
  if (!/^[0-9a-z-]{1,64}$/.test(id)) {
    throw new HaversackError("invalid_id", "That is not a share's id. Give its id, and not its URL.", {
      kind: "share",
    });
  }
  const exists = (await readAdmitted(fence, () => bucket.head(shareKey(id)))) !== null;
  // No id is used twice, so a DELETE that lands late takes nothing else.
  if (exists) await bucket.delete([shareKey(id)]);
  return exists;
}

export function openSharing(session: SharedSession): Sharing {
  return {
    async share(options = {}) {
      // Before anything is stored that could get no URL.
      signerOf(session);
      return shareOf(session, ...(await createShare(session, options)));
    },
    shares: (options = {}) => listShares(session, options),
    unshare: (id) => unshare(session, id),
  };
}
