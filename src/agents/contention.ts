import { HaversackError, hasCode } from "../contract/errors.ts";
import { sleep } from "../wire/clock.ts";

const DEADLINE_MS = 30_000;

/** Repeats a read followed by a conditional write until no other writer comes between them. */
export async function untilUncontended<T>(subject: string, readThenWrite: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + DEADLINE_MS;
  for (let attempt = 1; Date.now() < deadline; attempt++) {
    try {
      return await readThenWrite();
    } catch (error) {
      if (!hasCode(error, "precondition_failed")) throw error;
    }
    await sleep(Math.random() * Math.min(10 * 2 ** attempt, 1000));
  }
  throw new HaversackError("contended", `Other writers kept changing ${subject}. Try again.`);
}
