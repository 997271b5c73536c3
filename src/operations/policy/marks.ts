// The format file names the tenants that are restricted. One read of it then stands for every other tenant's policy.
// A mark is written before the restriction and removed after it, so a mark too many is all that a crash can leave.
import { replacing } from "../../bucket/bucket.ts";
import { ALL_MARKED, type Marks, putFormatFile, readFormatFile } from "../../bucket/format.ts";
import type { Folder } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import { FORMAT_KEY } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS } from "../../layout/times.ts";
import { digestOf } from "../../wire/digest.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import type { StoredPolicy } from "./stored.ts";

/** What a policy can restrict. They are marked apart, since the library checks no tokens. */
export type Subject = "writes" | "tokens";

export const SUBJECTS: readonly Subject[] = ["writes", "tokens"];

/** Every instance reads the list, so past this length it gives way to a mark on all tenants. */
const MAX_MARKS = 1000;

export const markOf = (tenant: string, subject: Subject): string => `${subject}:${digestOf(tenant).slice(0, 16)}`;

export const isMarked = (marks: Marks, mark: string): boolean => "*" in marks || mark in marks;

export const restricts = (policy: StoredPolicy, subject: Subject): boolean =>
  subject === "writes"
    ? Boolean(policy.suspended || policy.overQuota)
    : (policy.revokedAt ?? policy.revokedUsers) !== undefined;

/** What to do to the list. A mark's value names the change that wrote it. */
interface Edit {
  /** Written anew, so that a removal which rests on an earlier value leaves them. */
  renew?: readonly string[];
  /** Written if they are missing. */
  ensure?: readonly string[];
  /** Removed if they still have these values. */
  remove?: Marks;
}

function edited(marks: Marks, { renew = [], ensure = [], remove = {} }: Edit, value: string): Marks {
  if ("*" in marks) return marks;
  // safeguard: mark-unchanged
  const kept = Object.entries(marks).filter(([mark, stored]) => remove[mark] !== stored);
  const written = [...renew, ...ensure.filter((mark) => !(mark in marks))].map((mark) => [mark, value]);
  const next = Object.fromEntries([...kept, ...written]);
  return Object.keys(next).length > MAX_MARKS ? ALL_MARKED : next;
}

/** Returns the list as the edit left it. */
export async function editMarks({ bucket, runtime: { clock } }: Folder, edit: Edit): Promise<Marks> {
  // A bucket that has no format file yet gets one here.
  await bucket.abilities?.();
  const value = clock.nonce();
  return retry(clock, async () => {
    const file = await readFormatFile(bucket);
    // Where there is no list, one that is being begun must not miss this tenant.
    const restricted = edited(file.restricted ?? ALL_MARKED, edit, value);
    if (JSON.stringify(restricted) === JSON.stringify(file.restricted)) return restricted;
    const { outcome } = await putFormatFile(bucket, { ...file, restricted }, replacing(file.etag));
    if (outcome === "won") return restricted;
    const failure = new HaversackError("unavailable", `The bucket would not store ${FORMAT_KEY}. Try again.`);
    return new TryAgain(failure, outcome === "throttled" ? KEY_INTERVAL_MS : 0);
  });
}
