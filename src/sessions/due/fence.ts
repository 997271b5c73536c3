import type { Fence, FencedWrite, Folder } from "../../bucket/scope.ts";
import { HaversackError, messageOf } from "../../contract/errors.ts";
import { markChanged } from "./mark.ts";

/** A shared workspace has no record whose activation could mark it, so its fence does that beside each write. */
export function markingFence(workspace: Folder, fence: Fence): Fence {
  let marking: Promise<void> | undefined;
  function mark(): Promise<void> {
    marking ??= markChanged(workspace).finally(() => {
      marking = undefined;
    });
    return marking;
  }

  async function send<Result>(step: FencedWrite<Result>): Promise<Result> {
    const [sent] = await Promise.allSettled([step.send(), mark()]);
    if (sent.status === "rejected") throw sent.reason;
    if (step.landed?.(sent.value) === false) return sent.value;
    // The first mark may have failed, or the write may have outlasted it.
    // safeguard: marked-after
    await mark().catch((cause: unknown) => {
      const message = `The write is stored, but could not be noted for the sweep: ${messageOf(cause)}`;
      throw new HaversackError("outcome_unknown", message, {}, { cause });
    });
    return sent.value;
  }

  return {
    ...fence,
    get key() {
      return fence.key;
    },
    write: (read, decide, warm) =>
      fence.write(
        read,
        async (found) => {
          const step = await decide(found);
          return "answer" in step ? step : { ...step, send: () => send(step) };
        },
        warm,
      ),
  };
}
