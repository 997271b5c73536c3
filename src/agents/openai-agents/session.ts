import type {
  AgentInputItem,
  RunContext,
  RunContextAwareSession,
  SessionHistoryTransactionAwareSession,
} from "@openai/agents-core";
import type { HistoryLog } from "../../contract/history.ts";
import type { AttachmentOptions } from "../attachments/options.ts";
import { type MessageLog, messageLog } from "../attachments/plain-log.ts";
import { untilUncontended } from "../contention.ts";
import type { Harness } from "../harness.ts";
import type { Run, RunIds } from "../run.ts";
import { readWindow } from "../window.ts";
import { isItem, itemCodec } from "./items.ts";
import { prefetchInstructions, runOfSession } from "./tools.ts";
import { applyTransaction, OPERATIONS } from "./transactions.ts";

/**
 * One conversation's `Session`. Make one for each run: it costs no I/O. Without `ids` it is that of the enclosing
 * `withSession`. With `last`, the model gets a window of that many items, which opens on a user's turn. With `attachments`,
 * pictures and files are kept out of the log, which then holds references to them.
 *
 * @example
 * const ids = { tenant: "acme", user: "u1", session: "trip" };
 * await run(agent, "Plan my trip.", { context: ids, session: agentSession(harness, ids) });
 */
export function agentSession(
  harness: Harness,
  ids?: RunIds,
  options: { last?: number; attachments?: boolean | AttachmentOptions } = {},
): RunContextAwareSession & SessionHistoryTransactionAwareSession {
  const opened = harness.open(ids);
  const { id } = opened.session();
  // A run's handles end with their session, but a host may keep this object and use the id again.
  const runs = new WeakMap<RunContext, Run>();
  function runIn(context?: RunContext): Run {
    if (!context) return harness.open(opened.ids);
    const run = runs.get(context) ?? runOfSession(harness, opened.ids, context) ?? harness.open(opened.ids);
    runs.set(context, run);
    return run;
  }
  const logIn = (context?: RunContext): MessageLog<AgentInputItem> =>
    messageLog(runIn(context), undefined, itemCodec, options.attachments);
  const historyIn = (context?: RunContext): HistoryLog<AgentInputItem> => logIn(context).whole;

  async function addItems(items: AgentInputItem[], context?: RunContext): Promise<void> {
    if (items.length) await historyIn(context).append(items);
  }

  return {
    acceptsRunContext: true,
    getSessionId: async () => id,
    async getItems(limit?: number, context?: RunContext) {
      // A failure comes up again when the runner asks for the instructions.
      if (context) prefetchInstructions(harness, context).catch(() => {});
      const { stored, forModel } = logIn(context);
      if (limit === undefined) return forModel(await readWindow(stored, options.last, isItem));
      return limit > 0 ? forModel((await stored.read({ last: limit })).entries) : [];
    },
    addItems,
    // The runner replays from the latest compaction item, so the full log can stay for search and audit.
    replaceHistoryWithCompaction: addItems,
    popItem(context?: RunContext) {
      const history = historyIn(context);
      return untilUncontended(opened.clock, "the history", async () => {
        const { entries, first, version } = await history.read({ last: 1 });
        if (entries.length) await history.splice({ from: first, ifVersion: version, erase: false });
        return entries[0];
      });
    },
    async clearSession(context?: RunContext) {
      const session = runIn(context).session();
      await Promise.all([session.history().delete(), session.history(OPERATIONS).delete()]);
    },
    applyHistoryTransaction: (operation, context) => applyTransaction(runIn(context), historyIn(context), operation),
  };
}
