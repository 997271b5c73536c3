import pLimit from "p-limit";
import { isGeneral } from "../../sync/pass.ts";
import { reportFailure } from "../failure.ts";

const AT_ONCE = 8;

/** Works on a few items at a time. One that fails is named, the others go on, and the command fails at the end. */
export async function eachOf<T>(
  items: readonly T[],
  nameOf: (item: T) => string,
  work: (item: T) => Promise<void>,
): Promise<void> {
  let general: unknown;
  await pLimit(AT_ONCE).map(items, async (item) => {
    try {
      if (!general) await work(item);
    } catch (error) {
      if (isGeneral(error)) general ??= error;
      else reportFailure(error, nameOf(item));
    }
  });
  if (general) throw general;
}
