import { HaversackError, hasCode } from "../contract/errors.ts";
import type { Clock } from "../wire/clock.ts";
import { retry, TryAgain } from "../wire/retry.ts";

/** Repeats a read followed by a conditional write until no other writer comes between them. */
export function untilUncontended<T>(clock: Clock, subject: string, readThenWrite: () => Promise<T>): Promise<T> {
  return retry(clock, () =>
    readThenWrite().catch((error: unknown) => {
      if (!hasCode(error, "precondition_failed")) throw error;
      return new TryAgain(new HaversackError("contended", `Other writers kept changing ${subject}. Try again.`));
    }),
  );
}
