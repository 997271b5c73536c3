import { abilitiesOf } from "../../bucket/abilities.ts";
import { BucketFault, type ObjectHead } from "../../bucket/bucket.ts";
import { type Scope, unfenced } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import { pathOf } from "../../layout/keys.ts";
import { CLAIM_MS, DELETE_LANDS_MS } from "../../layout/times.ts";
import { inParallel } from "../parallel.ts";
import { isClaim } from "./claims.ts";
import { type Claim, claimOn, clearClaims } from "./clear.ts";
import { forget } from "./memory.ts";
import { type Notice, postNotice } from "./notices.ts";
import { replaceSeen } from "./replace.ts";
import { type Doubt, doubtOn, doubtsOf } from "./stamp.ts";

/** So many claims are made well within the time that is left for their DELETE. */
const CLAIMS_AT_ONCE = 32;

/** What became of an object: `changed` is kept, and `missing` had gone already. */
export type Removed = "removed" | "changed" | "missing";

export interface RemovalOptions {
  /** Throws if no further object may be removed. */
  check?(): void;
  /** Frees the keys even where a late PUT could then create them again. */
  despiteDoubts?: boolean;
}

/** Whether a later write made `found`, whatever its content. A listing has only a date, and a HEAD rounds that down. */
const isStoredAnew = (found: ObjectHead, seen: ObjectHead): boolean =>
  seen.metadata ? found.metadata?.write !== seen.metadata.write : found.modifiedAt > seen.modifiedAt;

/** The removal of a few neighbouring objects. */
class Removal {
  readonly #scope: Scope;
  readonly #objects: readonly ObjectHead[];
  readonly #options: RemovalOptions;
  readonly #claims: Claim[] = [];
  #notice?: Notice;

  constructor(scope: Scope, objects: readonly ObjectHead[], options: RemovalOptions) {
    this.#scope = scope;
    this.#objects = objects;
    this.#options = options;
  }

  async run(): Promise<Removed[]> {
    const { conditionalDelete, updateNeedsKey } = await abilitiesOf(this.#scope.bucket);
    // Where If-Match creates a missing key, only a claim can keep an edit from bringing the file back.
    // safeguard: delete-if-able
    const isAble = conditionalDelete && updateNeedsKey;
    const remove = (object: ObjectHead): Promise<Removed> => {
      forget(this.#scope, pathOf(object.key));
      const isDirect = isAble && !isClaim(object) && !this.#isDoubted(object);
      return isDirect ? this.#deleteIf(object) : this.#claim(object);
    };
    const [outcomes] = await Promise.allSettled([inParallel(this.#objects, remove)]);
    const [isCleared] = await Promise.all([
      clearClaims(this.#scope, this.#claims, (claim) => !this.#isDoubted(claim)),
      this.#notice?.posted.catch(() => {}),
    ]);
    if (outcomes.status === "rejected") throw outcomes.reason;
    // safeguard: claims-noted
    if (isCleared && this.#notice) this.#scope.runtime.defer(this.#notice.withdraw());
    return outcomes.value;
  }

  #isDoubted(object: ObjectHead): boolean {
    // safeguard: doubted-stays
    return !this.#options.despiteDoubts && doubtsOf(object, this.#scope.runtime.clock.now()).length > 0;
  }

  async #deleteIf(object: ObjectHead): Promise<Removed> {
    const { bucket, runtime } = this.#scope;
    this.#options.check?.();
    try {
      return (await bucket.deleteIf?.(object.key, object.etag)) ? "removed" : "changed";
    } catch (cause) {
      if (!(cause instanceof BucketFault && cause.kind === "unsure")) throw cause;
      // safeguard: delete-doubt
      const doubts = [doubtOn(object, runtime.clock.now(), DELETE_LANDS_MS)];
      const outcome = await this.#claim(object, doubts).catch(() => "changed");
      if (outcome !== "changed") return "removed";
      const path = pathOf(object.key);
      throw new HaversackError("outcome_unknown", `"${path}" may or may not be deleted.`, { path }, { cause });
    }
  }

  #claim(object: ObjectHead, doubts?: Doubt[]): Promise<Removed> {
    const { bucket, runtime } = this.#scope;
    const { key, etag } = object;
    return replaceSeen<ObjectHead, Removed>(unfenced(this.#scope), {
      path: pathOf(key),
      seen: doubts ? undefined : object,
      doubts,
      readCurrent: () => bucket.head(key),
      plan: (file, found) => {
        // The DELETE may have landed already, and must not take effect twice.
        if (doubts && file && isStoredAnew(file, object)) return { answer: "changed" };
        // Another's delete may have freed the key, so only a claim can keep this content from a DELETE still to land.
        const isNeeded = doubts !== undefined && !file;
        if (!isNeeded) {
          // safeguard: claim-seen
          if (found?.etag !== etag) return { answer: file ? "changed" : "missing" };
        }
        let sentAt = 0;
        return {
          next: () => {
            this.#options.check?.();
            const range = [this.#objects[0], this.#objects.at(-1)].map((each) => pathOf(each?.key ?? ""));
            this.#notice ??= postNotice(this.#scope, "delete", "", range.join("\n"));
            sentAt = runtime.clock.now();
            return claimOn(this.#scope, key, sentAt + CLAIM_MS);
          },
          result: (stored) => {
            this.#claims.push({ object: stored, sentAt });
            return "removed";
          },
        };
      },
    });
  }
}

/**
 * Every object under `files/` is removed from here: files, markers and old claims, given in order, each only if it is
 * still as it was seen. It is for the `send` of a fenced write.
 */
export async function removeUnchanged(
  scope: Scope,
  objects: readonly ObjectHead[],
  options: RemovalOptions = {},
): Promise<Removed[]> {
  const outcomes: Removed[] = [];
  for (let at = 0; at < objects.length; at += CLAIMS_AT_ONCE) {
    outcomes.push(...(await new Removal(scope, objects.slice(at, at + CLAIMS_AT_ONCE), options).run()));
  }
  return outcomes;
}
