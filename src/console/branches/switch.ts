import { agUiExtras } from "../../agents/ag-ui/extras.ts";
import type { Run } from "../../agents/run.ts";
import { Adapter, RunContext } from "../../agents/runs/context.ts";
import type { Message, Protocol } from "../../agents/runs/protocol.ts";
import { switchToChosen } from "../../agents/runs/thread/rewind.ts";
import type { FilesLeft } from "../../agents/runs/thread/values.ts";
import { HaversackError, MAIN_LOG, type Session, type User } from "../../client/index.ts";
import { systemClock } from "../../wire/clock.ts";

/** Only a framework's adapter can turn a dead run's events into messages. */
function leaveToAdapter(): never {
  const message = "A run on this thread has died, and is not saved yet. Open the thread in its app, which saves it.";
  throw new HaversackError("run_in_progress", message);
}

/** A switch moves whole entries, so it need not know their framework. */
const ANY_FRAMEWORK: Protocol<Message, unknown, unknown> = {
  isMessage: (_): _ is Message => false,
  isMilestone: () => false,
  join: () => undefined,
  fold: leaveToAdapter,
  userMessage: leaveToAdapter,
  extras: agUiExtras,
};

/** Switches as the chat adapters do: not during a run, and with the files following. They know only the main log. */
export async function switchBranch(user: User, session: Session, log: string, id: string): Promise<FilesLeft> {
  if (log !== MAIN_LOG)
    return session
      .history(log)
      .switchBranch(id)
      .then(() => ({ conflicts: [], skipped: [] }));
  const run: Run = {
    // The token names both.
    ids: { tenant: "", user: "", session: session.id },
    user,
    clock: systemClock,
    notes: session.notes,
    session: () => session,
    files: async () => session.files,
    trackFiles() {},
  };
  return switchToChosen(new RunContext(new Adapter(ANY_FRAMEWORK, {}), run), async ({ branches }) => {
    const branch = branches.find((each) => each.id === id);
    if (!branch) throw new HaversackError("not_found", "This branch is no longer there.");
    return branch;
  });
}
