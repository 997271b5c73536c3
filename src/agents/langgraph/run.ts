import type { RunnableConfig } from "@langchain/core/runnables";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { Harness } from "../harness.ts";
import type { Run, RunIds } from "../run.ts";

function enclosingRun(harness: Harness): Run | undefined {
  try {
    return harness.open();
  } catch (error) {
    if (hasCode(error, "missing_session")) return undefined;
    throw error;
  }
}

function openOrAdvise(harness: Harness, ids: RunIds): Run {
  try {
    return harness.open(ids);
  } catch (cause) {
    if (!hasCode(cause, "invalid_id", "missing_session")) throw cause;
    const remedy =
      "Put `tenant`, `user` and `thread_id` in the run's `configurable`, or make the call inside `withSession`, " +
      "as `deleteThread` and a `getState` with subgraphs need.";
    const fault = cause.code === "invalid_id" ? cause.message : "This run has no thread id.";
    throw new HaversackError(cause.code, `${fault} ${remedy}`, cause.fields, { cause });
  }
}

/** A run that ends with one call has no later write for a pin to stop, and filling one would cost a read. */
function forOneCall(run: Run): Run {
  const { session: id } = run.ids;
  return id === undefined ? run : { ...run, session: () => run.user.session(id) };
}

/** The tenant and user that a configuration names, without keys for those that it leaves out. */
export function ownerIn(config: RunnableConfig | undefined): RunIds {
  const { tenant, user } = config?.configurable ?? {};
  return { ...(tenant !== undefined && { tenant }), ...(user !== undefined && { user }) };
}

/**
 * The run that a configuration stands for: its `thread_id` is the session. LangGraph makes some calls with a thread
 * id alone, so a configuration with neither tenant nor user takes both from the enclosing `withSession`.
 */
export function runOf(harness: Harness, config: RunnableConfig | undefined): Run {
  const { thread_id: session, scope, label } = config?.configurable ?? {};
  const owner = ownerIn(config);
  const enclosing = Object.keys(owner).length ? undefined : enclosingRun(harness);
  if (!enclosing) return forOneCall(openOrAdvise(harness, { ...owner, session, scope, label }));
  const named = Object.entries({ session, scope, label }).filter(([, value]) => value != null);
  const ids = { ...enclosing.ids, ...Object.fromEntries(named) };
  return named.every(([field, value]) => enclosing.ids[field as keyof RunIds] === value)
    ? enclosing
    : harness.open(ids);
}
