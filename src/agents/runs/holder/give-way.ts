import type { Branch, Change } from "../../../contract/history.ts";
import { withLabels } from "../../../wire/file-labels.ts";
import type { RunContext } from "../context.ts";
import type { Message } from "../protocol.ts";
import { type Thread, unlessOvertaken } from "../thread/log.ts";
import { moveFiles } from "../undo/mover.ts";
import { intentTo, stepsBetween } from "../undo/moves.ts";

/** A regeneration that came to nothing. */
interface Retreat<M> {
  /** The part of the commit that frees the thread. */
  closing: Change<unknown>;
  /** The old answer, and the labels of its changes to files. */
  old: Branch;
  undone?: string[];
  /** What the run has said, and the label of its own changes if it made any. */
  added: M[];
  labels: string[];
}

/** Closes the run by putting the old answer back, with its files. Returns the version of the commit's values. */
export async function giveWay<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  { version, moves }: Thread<M, E, X>,
  { closing, old, undone = [], added, labels }: Retreat<M>,
): Promise<string> {
  const { clock, leaseMs, log } = context;
  const entries = added.map((message, index) => withLabels(message, index ? [] : labels));
  const addBranch = entries.length ? { position: old.position, entries } : undefined;
  // safeguard: old-files-back
  const steps = [...(moves?.value.steps ?? []), ...stepsBetween(labels, undone)];
  const intent = intentTo(steps, leaseMs);
  const values = { ...closing.values, moves: intent };
  const sentAt = clock.now();
  const { valueVersion } = await log.commit({ ...closing, values, ifVersion: version, switchTo: old.id, addBranch });
  // The run is saved. What is not moved now is moved by the next request.
  if (intent)
    await moveFiles(context, { value: intent.value, version: valueVersion }, sentAt)
      .catch(unlessOvertaken)
      .catch((error: unknown) => context.report(error));
  return valueVersion;
}
