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

const runNames = new WeakMap<Run, string>();

/** Tells runs apart. Calls from outside a graph all have the same name. */
export function nameOfRun(run: Run): string {
  const name = runNames.get(run) ?? run.clock.nonce();
  runNames.set(run, name);
  return name;
}

/** A call from outside a graph has no later write for a pin to stop, and filling one would cost a read. */
function forOneCall(run: Run): Run {
  const { session: id } = run.ids;
  const unpinned = id === undefined ? run : { ...run, session: () => run.user.session(id) };
  runNames.set(unpinned, "");
  return unpinned;
}

/** By graph run, harness and ids. The handles of a `Run` end with its session. */
const openRuns = new WeakMap<AbortSignal, Map<Harness, Map<string, Run>>>();

/**
 * LangGraph makes an abort signal for each run. The saver gets it as `signal`, beside a `writer` that no call from outside
 * a run has. Nodes, their tools and subgraphs get it in `configurable`.
 */
function graphRunOf(config: RunnableConfig = {}): AbortSignal | undefined {
  const inherited: AbortSignal | undefined = config.configurable?.__pregel_abort_signals?.externalAbortSignal;
  return inherited ?? ("writer" in config ? config.signal : undefined);
}

function openOnce(harness: Harness, config: RunnableConfig | undefined, ids: RunIds): Run {
  const graphRun = graphRunOf(config);
  if (!graphRun) return forOneCall(openOrAdvise(harness, ids));
  const byHarness = openRuns.get(graphRun) ?? new Map<Harness, Map<string, Run>>();
  const runs = byHarness.get(harness) ?? new Map<string, Run>();
  const key = JSON.stringify([ids.tenant, ids.user, ids.session, ids.scope, ids.label]);
  const run = runs.get(key) ?? openOrAdvise(harness, ids);
  openRuns.set(graphRun, byHarness.set(harness, runs.set(key, run)));
  return run;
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
  if (!enclosing) return openOnce(harness, config, { ...owner, session, scope, label });
  const named = Object.entries({ session, scope, label }).filter(([, value]) => value != null);
  const ids = { ...enclosing.ids, ...Object.fromEntries(named) };
  return named.every(([field, value]) => enclosing.ids[field as keyof RunIds] === value)
    ? enclosing
    : openOnce(harness, config, ids);
}
