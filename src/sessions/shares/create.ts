import { attempt, CREATE } from "../../bucket/bucket.ts";
import { HaversackError } from "../../contract/errors.ts";
import { MAIN_LOG } from "../../contract/history.ts";
import { parseId } from "../../contract/ids.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { ShareOptions } from "../../contract/shares.ts";
import { readBlocks, withHead } from "../../history/read.ts";
import { shareKey } from "../../layout/keys.ts";
import { type LogFolder, namedLog } from "../../log/folder.ts";
import { entriesIn } from "../../log/format/block.ts";
import { idOf } from "../../log/format/entry-ids.ts";
import type { Head } from "../../log/format/head.ts";
import type { UserFolder } from "../links.ts";
import type { OpenSession } from "../open-session.ts";
import { hasExpired } from "../record/activate.ts";
import { lifeOf, readRecord } from "../record/record.ts";
import { withoutPrivateCalls } from "./private-calls.ts";
import { encodeShare, fingerprintOf, type StoredContent, type StoredTerms } from "./stored.ts";

/** One request reads and hashes all that it shares. */
const MAX_ENTRIES = 20_000;
const MAX_BYTES = 64 * 1024 * 1024;

const MAX_SECONDS = 100 * 366 * 24 * 3600;

function refuse(message: string): never {
  throw new HaversackError("invalid_request", message);
}

const tooLong = (): HaversackError =>
  new HaversackError(
    "limit_exceeded",
    `A share holds at most ${MAX_ENTRIES} entries and 64 MiB. Give an earlier upTo.`,
  );

/** The chat adapters name a message that has no id after its position. */
const isNamed = (line: string, position: number, id: string): boolean =>
  (idOf(line, "id") ?? `position-${position}`) === id || idOf(line, "uuid") === id;

type Described = StoredContent & Pick<StoredTerms, "count" | "incarnation">;

/** The log's first entries, or undefined if it has no message with the id `upTo`. */
async function describe(
  log: LogFolder,
  head: Head,
  upTo: string | number = head.count,
): Promise<Described | undefined> {
  if (typeof upTo === "number" && upTo > head.count) refuse(`upTo is ${upTo}, and the log has ${head.count} entries.`);
  if (typeof upTo === "number" && upTo > MAX_ENTRIES) throw tooLong();
  const fingerprints: string[] = [];
  const calls = new Set<string>();
  let bytes = 0;
  for await (const block of readBlocks(log, head, 0, typeof upTo === "number" ? upTo : head.count)) {
    if (bytes > MAX_BYTES) throw tooLong();
    bytes += block.bytes.length;
    for (const line of entriesIn(block)) {
      const count = fingerprints.push(fingerprintOf(line));
      if (count > MAX_ENTRIES) throw tooLong();
      withoutPrivateCalls(line, calls);
      if (typeof upTo === "number" ? count === upTo : isNamed(line, count - 1, upTo))
        return { count, incarnation: head.incarnation, fingerprints: fingerprints.join(""), privateCalls: [...calls] };
    }
  }
  return undefined;
}

function check({ upTo, files = false, expiresIn }: ShareOptions): void {
  if (typeof upTo !== "string") checkInteger("upTo", upTo, 1);
  if (typeof files !== "boolean") refuse("files must be true or false.");
  checkInteger("expiresIn", expiresIn, 1);
  if ((expiresIn ?? 0) > MAX_SECONDS)
    refuse("expiresIn is over 100 years. It is in seconds; leave it out for no expiry.");
}

export async function createShare(
  session: OpenSession & Pick<UserFolder, "issuedAt">,
  options: ShareOptions,
): Promise<[id: string, StoredTerms]> {
  check(options);
  const { upTo, files = false, expiresIn, log: name = MAIN_LOG } = options;
  const { bucket, fence, runtime, issuedAt } = session;
  const log = namedLog(session, "history", parseId(name, "log"));
  const createdAt = Math.floor(runtime.clock.now());
  const id = `${createdAt.toString(36).padStart(9, "0")}-${runtime.clock.nonce()}`;
  const terms = await fence.write(
    () => Promise.all([readRecord(session), withHead(log, (head) => describe(log, head, upTo))]),
    ([{ record }, described]) => {
      if (record?.status !== "active" || hasExpired(record, createdAt))
        throw new HaversackError("not_found", `There is no session "${session.ids.id}".`);
      if (!described && upTo === undefined) refuse(`The log "${name}" has no entries to share.`);
      if (!described) throw new HaversackError("not_found", `The log "${name}" has no message with the id "${upTo}".`);
      const { count, incarnation, ...content } = described;
      const expiresAt = expiresIn && createdAt + expiresIn * 1000;
      const terms = { life: lifeOf(record), log: name, incarnation, count, files, createdAt, expiresAt, issuedAt };
      return {
        // Never sent twice: a first PUT that landed late would undo a revocation.
        async send(): Promise<StoredTerms> {
          const { outcome } = await attempt(bucket.put(shareKey(id), encodeShare(terms, content), CREATE));
          if (outcome === "won") return terms;
          if (outcome !== "unsure")
            throw new HaversackError("unavailable", "The share could not be stored. Try again.");
          throw new HaversackError("outcome_unknown", "The share may or may not be stored. List the session's shares.");
        },
        landed: () => true,
        recheck: "afterwards",
        undo: () => bucket.delete([shareKey(id)]),
      };
    },
  );
  return [id, terms];
}
