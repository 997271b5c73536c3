import { AsyncLocalStorage } from "node:async_hooks";
import { openRun, type Run, type RunIds, type RunOptions } from "./run.ts";
import type { Tool } from "./tools/tool.ts";
import { instructionsFor, needsApproval, selectTools, type ToolOptions } from "./toolset.ts";

/** Where a harness keeps things, and which tools it offers. */
export interface HarnessOptions extends RunOptions, ToolOptions {}

/** What an agent needs from storage. It belongs to no session: each run names its own. */
export interface Harness {
  readonly tools: readonly (Tool & { needsApproval: boolean })[];
  /**
   * Opens a run for these ids, without I/O; call it once per run. If `ids` has no field but `label`, they are those
   * of the enclosing `withSession`. Throws `missing_session` when there is neither a session nor a scope.
   */
  open(ids?: RunIds): Run;
  /** Makes one run current for everything that `work` starts. */
  withSession<T>(ids: RunIds, work: (run: Run) => T): T;
  /** As `withSession`, for a run that is open already. */
  withRun<T>(run: Run, work: (run: Run) => T): T;
  /** What to tell the model about the tools, with the notebook's index. Read once per run. */
  instructions(run: Run): Promise<string>;
}

const ID_FIELDS = ["tenant", "user", "session", "scope"];

/**
 * Builds the harness once, before any session exists.
 *
 * @example
 * const harness = createHarness({ store });
 * await harness.withSession({ tenant: "acme", user: "u1", session: "t1" }, () => runTheAgent());
 */
export function createHarness(options: HarnessOptions): Harness {
  const current = new AsyncLocalStorage<Run>();
  const told = new WeakMap<Run, Promise<string>>();
  const withRun: Harness["withRun"] = (run, work) => current.run(run, work, run);
  return {
    tools: selectTools(options).map((tool) => ({ ...tool, needsApproval: needsApproval(tool, options) })),
    open(given) {
      const ids: RunIds = Object(given);
      // Ids are never mixed: a context that lost its session must not borrow the enclosing one.
      const enclosing = ID_FIELDS.some((field) => field in ids) ? undefined : current.getStore();
      if (!enclosing) return openRun(options, ids);
      const label = ids.label ?? enclosing.ids.label;
      return label === enclosing.ids.label ? enclosing : openRun(options, { ...enclosing.ids, label });
    },
    withSession: (ids, work) => withRun(openRun(options, Object(ids)), work),
    withRun,
    instructions(run) {
      const text = told.get(run) ?? instructionsFor(options, run);
      told.set(run, text);
      return text;
    },
  };
}
