import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { AgentInputItem, SessionHistoryTransactionArgs } from "@openai/agents-core";
import { toBytes } from "../../contract/bytes.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { History } from "../../contract/history.ts";
import type { Session } from "../../contract/store.ts";
import { untilUncontended } from "../contention.ts";
import { canonical } from "./items.ts";

/** The state document whose idempotency keys tie each operation id to one transaction. */
export const OPERATIONS = "openai-agents-operations";

const digestOf = (value: unknown): string => bytesToHex(sha256(toBytes(canonical(value))));

/** Whether the log knows the write's key already. A repeated splice starts elsewhere, so it shows as a mismatch. */
async function wasApplied(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return false;
  } catch (error) {
    if (hasCode(error, "idempotency_mismatch")) return true;
    throw error;
  }
}

/**
 * The change is one commit, under a key that stands for the operation id and the transaction together, so a repeat
 * is recognised however the log has moved on. The id alone is claimed first, which refuses it to another transaction.
 */
export async function applyTransaction(
  session: Session,
  history: History<AgentInputItem>,
  { operationId, transaction }: SessionHistoryTransactionArgs,
): Promise<void> {
  if (!operationId?.trim()) throw new HaversackError("invalid_request", "A transaction needs an operationId.");
  const idempotencyKey = digestOf([operationId, transaction]);
  const claim = (): Promise<unknown> =>
    session.state(OPERATIONS).put(idempotencyKey, { idempotencyKey: digestOf(operationId) });

  if (transaction.type === "append_items") {
    await claim();
    await wasApplied(history.append(transaction.items, { idempotencyKey }));
    return;
  }
  const { expectedSuffix, replacement } = transaction;
  await untilUncontended("the history", async () => {
    const { entries, count, version: ifVersion } = await history.read({ last: expectedSuffix.length });
    if (canonical(entries) === canonical(expectedSuffix)) {
      await claim();
      await wasApplied(
        history.splice({ from: count - entries.length, entries: replacement, ifVersion, idempotencyKey }),
      );
    } else if (!(await wasApplied(history.splice({ from: 0, remove: 0, ifVersion: "", idempotencyKey })))) {
      throw new HaversackError("history_changed", "The history no longer ends with the transaction's expectedSuffix.");
    }
  });
}
