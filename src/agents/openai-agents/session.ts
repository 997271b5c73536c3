import type {
  AgentInputItem,
  RunContext,
  RunContextAwareSession,
  SessionHistoryTransactionAwareSession,
} from "@openai/agents-core";
import { untilUncontended } from "../contention.ts";
import type { Harness } from "../harness.ts";
import type { RunIds } from "../run.ts";
import { readWindow } from "../window.ts";
import { isItem, itemCodec } from "./items.ts";
import { prefetchInstructions } from "./tools.ts";
import { applyTransaction, OPERATIONS } from "./transactions.ts";

/**
 * One conversation's `Session`. Make one for each run: it costs no I/O. Without `ids` it is that of the enclosing
 * `withSession`. With `last`, the model gets a window of that many items, which opens on a user's turn.
 *
 * @example
 * const ids = { tenant: "acme", user: "u1", session: "trip" };
 * await run(agent, "Plan my trip.", { context: ids, session: agentSession(harness, ids) });
 */
export function agentSession(
  harness: Harness,
  ids?: RunIds,
  options: { last?: number } = {},
): RunContextAwareSession & SessionHistoryTransactionAwareSession {
  const run = harness.open(ids);
  const session = run.session();
  const history = session.history(undefined, itemCodec);

  async function addItems(items: AgentInputItem[]): Promise<void> {
    if (items.length) await history.append(items);
  }

  return {
    acceptsRunContext: true,
    getSessionId: async () => session.id,
    async getItems(limit?: number, context?: RunContext) {
      // A failure comes up again when the runner asks for the instructions.
      if (context) prefetchInstructions(harness, context).catch(() => {});
      if (limit === undefined) return readWindow(history, options.last, isItem);
      return limit > 0 ? (await history.read({ last: limit })).entries : [];
    },
    addItems,
    // The runner replays from the latest compaction item, so the full log can stay for search and audit.
    replaceHistoryWithCompaction: addItems,
    popItem: () =>
      untilUncontended(run.clock, "the history", async () => {
        const { entries, first, version } = await history.read({ last: 1 });
        if (entries.length) await history.splice({ from: first, ifVersion: version, erase: false });
        return entries[0];
      }),
    async clearSession() {
      await Promise.all([history.delete(), session.history(OPERATIONS).delete()]);
    },
    applyHistoryTransaction: (operation) => applyTransaction(run, history, operation),
  };
}
