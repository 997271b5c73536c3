import { parseReference, referencesIn } from "../../contract/attachments.ts";
import type { PageOptions } from "../../contract/calls.ts";
import { HaversackError } from "../../contract/errors.ts";
import { parseId } from "../../contract/ids.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { SharedPage } from "../../contract/shares.ts";
import { readBlocks, withHead } from "../../history/read.ts";
import { type LogFolder, namedLog } from "../../log/folder.ts";
import { entriesIn } from "../../log/format/block.ts";
import type { Head } from "../../log/format/head.ts";
import { cursorsOf } from "../../wire/cursor.ts";
import type { OpenSession } from "../open-session.ts";
import { hasExpired } from "../record/activate.ts";
import { lifeOf, type RecordState, readRecord } from "../record/record.ts";
import { withoutPrivateCalls } from "./private-calls.ts";
import {
  FINGERPRINT_LENGTH,
  fingerprintOf,
  readShare,
  readTerms,
  type StoredContent,
  type StoredTerms,
  termsOf,
} from "./stored.ts";

const PAGE_ENTRIES = 1000;
/** A page ends with the entry that takes it past this much of the log. */
const PAGE_LENGTH = 2 * 1024 * 1024;

/** Which share a visitor's URL names. */
export interface Visit {
  session: OpenSession;
  id: string;
  life: string;
}

/** The share, or an error that says why it has ended. */
function standing<T extends StoredTerms>({ session, life }: Visit, { record }: RecordState, share: T | undefined): T {
  const ended = (cause: string): Error => new HaversackError("invalid_link", cause);
  if (record?.status !== "active" || lifeOf(record) !== life)
    throw ended("This share ended when its session was deleted.");
  if (hasExpired(record, session.runtime.clock.now())) throw ended("This share ended when its session expired.");
  if (!share) throw ended("This share was revoked.");
  return share;
}

/** Throws unless the share stands and shows files. */
export async function requireSharedFiles(visit: Visit): Promise<void> {
  const { files } = standing(
    visit,
    ...(await Promise.all([readRecord(visit.session), readTerms(visit.session, visit.id)])),
  );
  if (!files) throw new HaversackError("forbidden", "This share does not include the session's files.");
}

type StoredShare = StoredTerms & StoredContent;

/**
 * The entries that are still as they were shared, in their order. A removal only moves entries towards the start, so
 * nothing past the shared count is looked at. `next` is where the fingerprints that are not yet matched begin.
 * Undefined if the cursor's positions no longer hold.
 */
async function pageOf(
  log: LogFolder,
  head: Head,
  share: StoredShare,
  { cursor, limit = PAGE_ENTRIES }: PageOptions,
): Promise<SharedPage<string> | undefined> {
  const cursors = cursorsOf(["share", log.prefix, share.createdAt], { position: 0, next: 0, shown: 0, generation: 0 });
  let { position, next, shown, generation } = cursors.parse(cursor);
  const isSameLog = head.incarnation === share.incarnation;
  if (cursor !== undefined && isSameLog && generation !== head.generation) return undefined;
  const count = isSameLog ? Math.min(head.count, share.count) : 0;
  const end = Math.min(count, position + Math.min(limit, PAGE_ENTRIES));
  const calls = new Set(share.privateCalls);
  const entries: string[] = [];
  let length = 0;
  for await (const block of readBlocks(log, head, position, end)) {
    // As text, and again as the answer's bytes.
    await log.runtime.hold(3 * block.bytes.length);
    for (const line of entriesIn(block)) {
      if (length > PAGE_LENGTH) break;
      [position, length] = [position + 1, length + line.length];
      const found = share.fingerprints.indexOf(fingerprintOf(line), next);
      if (found < 0) continue;
      next = found + FINGERPRINT_LENGTH;
      entries.push(withoutPrivateCalls(line, calls));
    }
    if (length > PAGE_LENGTH) break;
  }
  shown += entries.length;
  const rest = cursors.at(position < count && { position, next, shown, generation: head.generation });
  return { ...termsOf(share), entries, ...(rest.cursor ? rest : { withheld: share.count - shown }) };
}

async function openVisit(visit: Visit): Promise<[StoredShare, LogFolder]> {
  const { session, id } = visit;
  const share = standing(visit, ...(await Promise.all([readRecord(session), readShare(session, id)])));
  return [share, namedLog(session, "history", parseId(share.log, "log"))];
}

/** A page of the shared thread. Its entries are known by their fingerprints, so no race can put another's among them. */
export async function readSharedPage(visit: Visit, options: PageOptions): Promise<SharedPage<string>> {
  checkInteger("limit", options.limit, 1);
  const [share, log] = await openVisit(visit);
  const page = await withHead(log, (head) => pageOf(log, head, share, options));
  if (page) return page;
  // Thrown out here, because `withHead` would take it as a reason to try again.
  throw new HaversackError("history_changed", "The thread was changed between two pages. Read it from the start.");
}

async function isNamed(log: LogFolder, head: Head, share: StoredShare, path: string): Promise<boolean> {
  const [id] = /^[0-9a-f]{32}(?=\/)/.exec(path) ?? [];
  if (!id || head.incarnation !== share.incarnation) return false;
  for await (const block of readBlocks(log, head, 0, Math.min(head.count, share.count))) {
    for (const line of entriesIn(block)) {
      if (!line.includes(id) || !share.fingerprints.includes(fingerprintOf(line))) continue;
      const references = referencesIn(withoutPrivateCalls(line, new Set(share.privateCalls)));
      if (references.some((reference) => parseReference(reference)?.path === path)) return true;
    }
  }
  return false;
}

/** Throws unless the share stands and one of the entries that it shows names the attachment at `{id}/{name}`. */
export async function requireSharedAttachment(visit: Visit, path: string): Promise<void> {
  const [share, log] = await openVisit(visit);
  if (await withHead(log, (head) => isNamed(log, head, share, path))) return;
  throw new HaversackError("not_found", "No message of this share has that attachment.", { missing: true });
}
