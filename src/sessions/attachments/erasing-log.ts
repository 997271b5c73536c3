import type { Scope } from "../../bucket/scope.ts";
import { HaversackError, hasCode, messageOf } from "../../contract/errors.ts";
import type { Change } from "../../contract/history.ts";
import { openLog } from "../../history/log.ts";
import type { NamedLog } from "../../log/folder.ts";
import { hasAttachments } from "./contents.ts";
import { idsIn, namedBy } from "./names.ts";
import { noteRelease, release } from "./removal.ts";

type Log = ReturnType<typeof openLog>;

const erases = ({ erase, keep, from, switchTo }: Partial<Change<string, string>>): boolean =>
  erase !== false && (switchTo === undefined ? from !== undefined && !keep : keep === false);

function leftBehind(cause: unknown): void {
  // The session has gone, and its attachments with it.
  if (hasCode(cause, "session_deleted", "session_deleting")) return;
  const message = `The change is stored, but the attachments that it removed stay in the bucket until the sweep: ${messageOf(cause)}`;
  throw new HaversackError("outcome_unknown", message, {}, { cause });
}

/** A log whose erasing calls also remove the attachments that only the erased entries named. */
export function openErasingLog(session: Scope, log: NamedLog): Log {
  const plain = openLog(log);

  async function erasing<T>(
    call: (log: Log, letGo: (ids: Iterable<string>) => Promise<void>) => Promise<T>,
  ): Promise<T> {
    const released = new Set<string>();
    async function letGo(ids: Iterable<string>): Promise<void> {
      const fresh = [...ids].filter((id) => !released.has(id));
      if (fresh.length) await noteRelease(session, fresh);
      for (const id of fresh) released.add(id);
    }
    const result = await call(openLog({ ...log, beforeRemoval: (block) => letGo(idsIn(block)) }), letGo);
    // safeguard: erased-with-call
    await release(session, released).catch(leftBehind);
    return result;
  }

  /** A damaged log must still be deletable. What it named is left to the sweep. */
  const named = (): Promise<Iterable<string>> =>
    namedBy(log).catch((error: unknown) => {
      if (!hasCode(error, "damaged", "unsupported_format")) throw error;
      return [];
    });

  return {
    ...plain,
    splice: async (splice) => (erases(splice) ? erasing((own) => own.splice(splice)) : plain.splice(splice)),
    commit: async (change) => (erases(change) ? erasing((own) => own.commit(change)) : plain.commit(change)),
    eraseBranch: (id, options) => erasing((own) => own.eraseBranch(id, options)),
    delete: (options) =>
      erasing(async (own, letGo) => {
        if (await hasAttachments(session)) await letGo(await named());
        return own.delete(options);
      }),
  };
}
