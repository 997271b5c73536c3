import { hasCode } from "../../contract/errors.ts";
import { RETRY_MS } from "../../layout/times.ts";
import { untilUncontended } from "../contention.ts";
import type { RunContext } from "./context.ts";
import type { Message } from "./protocol.ts";
import { isGone } from "./thread/log.ts";
import { type Audience, ifNoRunSince, type RunValues } from "./thread/values.ts";

/**
 * Changes what is asked of a run, and says whether it did. `change` declines by returning nothing. `known` saves the
 * first read.
 */
export function tellRun<M extends Message, E, X>(
  { clock, log }: RunContext<M, E, X>,
  change: (audience: Audience, values: RunValues) => Audience | undefined,
  known?: RunValues,
): Promise<boolean> {
  let first = known;
  return untilUncontended(clock, "the run's values", async () => {
    const values = first ?? (await log.poll());
    first = undefined;
    const value = values.audience && change(values.audience.value, values);
    if (!values.audience || !value) return false;
    // A new run changes the audience and an ending one changes `last`. The holder's renewals change neither.
    const ifValues = { audience: values.audience.version, last: ifNoRunSince(values).last as string };
    await log.commit({ ifValues, values: { audience: { value, transient: true } } }, RETRY_MS);
    return true;
  });
}

/** The same for a viewer. One that may only read, or whose note fails, still gets the run as the lease is renewed. */
export function noteViewer<M extends Message, E, X>(
  ...[context, ...rest]: Parameters<typeof tellRun<M, E, X>>
): Promise<boolean | undefined> {
  return tellRun(context, ...rest).catch((error: unknown) => {
    if (!hasCode(error, "forbidden") && !isGone(error)) context.report(error);
    return undefined;
  });
}

export const withFollower = (audience: Audience): Audience => ({ ...audience, follows: (audience.follows ?? 0) + 1 });
