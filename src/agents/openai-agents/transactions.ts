import type { AgentInputItem, SessionHistoryTransactionArgs } from "@openai/agents-core";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import { EMPTY_VERSION, type HistoryLog } from "../../contract/history.ts";
import { digestOf } from "../../wire/digest.ts";
import { untilUncontended } from "../contention.ts";
import type { Run } from "../run.ts";
import { canonical } from "./items.ts";

/** The log whose idempotency keys tie each operation id to one transaction. */
export const OPERATIONS = "openai-agents-operations";

/** A repeated splice starts at another position than the first did, so the log reports its key as a mismatch. */
function allowRepeat(error: unknown): void {
  if (!hasCode(error, "idempotency_mismatch")) throw error;
}

/** Asks with a splice that can change nothing, since a log checks the key before the version. */
async function knowsKey(history: HistoryLog<AgentInputItem>, idempotencyKey: string): Promise<boolean> {
  try {
    await history.splice({ from: 0, remove: 0, ifVersion: EMPTY_VERSION, idempotencyKey });
    return false;
  } catch (error) {
    if (!hasCode(error, "idempotency_mismatch", "precondition_failed")) throw error;
    return error.code === "idempotency_mismatch";
  }
}

/**
 * The change is one commit, under a key that stands for the operation id and the transaction together, so a repeat
 * is recognised however the log has moved on. The id alone is claimed first, which refuses it to another transaction.
 */
export async function applyTransaction(
  run: Run,
  history: HistoryLog<AgentInputItem>,
  { operationId, transaction }: SessionHistoryTransactionArgs,
): Promise<void> {
  if (!operationId?.trim()) throw new HaversackError("invalid_request", "A transaction needs an operationId.");
  const idempotencyKey = digestOf([operationId, canonical(transaction)]);
  const claim = (): Promise<unknown> =>
    run
      .session()
      .history(OPERATIONS)
      .append([idempotencyKey], { idempotencyKey: digestOf(operationId) });

  if (transaction.type === "append_items") {
    await claim();
    await history.append(transaction.items, { idempotencyKey }).catch(allowRepeat);
    return;
  }
  const { expectedSuffix, replacement } = transaction;
  await untilUncontended(run.clock, "the history", async () => {
    const { entries, count, version: ifVersion } = await history.read({ last: expectedSuffix.length });
    if (canonical(entries) === canonical(expectedSuffix)) {
      await claim();
      const from = count - entries.length;
      await history.splice({ from, entries: replacement, ifVersion, idempotencyKey }).catch(allowRepeat);
    } else if (!(await knowsKey(history, idempotencyKey))) {
      throw new HaversackError("history_changed", "The history no longer ends with the transaction's expectedSuffix.");
    }
  });
}
