import type { Step } from "../bucket/budget.ts";
import { type Scope, subfolder } from "../bucket/scope.ts";
import { MAIN_LOG } from "../contract/history.ts";
import { parseId } from "../contract/ids.ts";
import type { ForkOptions } from "../contract/store.ts";
import { cleanUpWorkspace } from "../files/cleanup.ts";
import { copyWorkspace } from "../files/writes/transfer.ts";
import { type ZipEntry, zipEntries } from "../files/zip.ts";
import { listLogs, logsAfter } from "../history/listing.ts";
import { copyLog } from "../history/log.ts";
import { exportJsonl } from "../history/read.ts";
import { isInternalFolder } from "../layout/keys.ts";
import { type LogKind, type PartName, SESSION_PARTS } from "../layout/parts.ts";
import { segmentOf } from "../layout/segment.ts";
import { finishErasure, isErasureOverdue } from "../log/cleanup/erase.ts";
import { removeOrphans } from "../log/cleanup/orphans.ts";
import { logFolder, namedLog } from "../log/folder.ts";
import { readRing } from "../log/ring.ts";
import { pages } from "../wire/steps.ts";

/** What sweeping a part removed or finished. */
export interface Leftovers {
  /** Chunks and ring slots that no log refers to. */
  orphans: number;
  unfinishedErasures: number;
  stalePacks: number;
  abandonedUploads: number;
}

/** What must be done for each part of a session. Deleting and counting go by prefix, and need nothing here. */
export interface SessionPart {
  /** One step of a fork, which may be repeated. Returns where to go on, if more is left. */
  copy(from: Step<Scope>, to: Scope, options: ForkOptions, after: string): Promise<string | undefined>;
  /** The part's entries in a zip. `names` takes the original id of each entry that is not named by it. */
  archive(session: Scope, names: Record<string, string>): AsyncIterable<ZipEntry>;
  /** Removes what crashes and races left in one of the part's folders. */
  sweep(session: Scope, folder: string, dryRun: boolean): Promise<Partial<Leftovers>>;
}

/** A generous guess at what copying one log takes. */
const CALLS_PER_LOG = 56;

function logs(kind: LogKind, extension: string): SessionPart {
  const copyNamed = (from: Scope, to: Scope, name: string, count?: number): Promise<void> =>
    copyLog(namedLog(from, kind, parseId(name, "log")), namedLog(to, kind, parseId(name, "log")), count);
  return {
    async copy(from, to, { at, log = MAIN_LOG }, after) {
      if (at !== undefined) return void (kind === "history" && (await copyNamed(from, to, log, at)));
      const page = await logsAfter(from, kind, after, from.budget.affords(CALLS_PER_LOG));
      for (const { name } of page.logs) await copyNamed(from, to, name);
      return page.next;
    },

    async *archive(session, names) {
      for await (const page of pages((cursor) => listLogs(session, kind, { cursor }))) {
        for (const log of page.logs.filter(({ count }) => kind === "history" || count > 0)) {
          const id = parseId(log.name, "log");
          // A key segment is a name that any file system takes.
          const name = `${kind}/${segmentOf(id)}.${extension}`;
          names[name] = id;
          const { body } = await exportJsonl(namedLog(session, kind, id));
          yield { name, modifiedAt: new Date(log.updatedAt), body };
        }
      }
    },

    async sweep(session, segment, dryRun) {
      const folder = logFolder(session, kind, segment);
      const { head } = await readRing(folder);
      const overdue = isErasureOverdue(head, folder.runtime.clock.now());
      // safeguard: finish-erasure
      if (overdue && !dryRun) await finishErasure({ ...folder, name: head.name }, head);
      // safeguard: sweep-orphans
      return { unfinishedErasures: Number(overdue), orphans: await removeOrphans(folder, { dryRun }) };
    },
  };
}

/** Sweeps one folder of a workspace. Its files need no upkeep, however many they are. */
export const sweepWorkspace: SessionPart["sweep"] = async (workspace, folder, dryRun) =>
  isInternalFolder(folder) ? cleanUpWorkspace(workspace, { dryRun }) : {};

function workspace(part: "files" | "notes"): SessionPart {
  const open = <T extends Scope>(session: T): T => subfolder(session, SESSION_PARTS[part]);
  return {
    copy: async (from, to, { files = true }, after) => (files ? copyWorkspace(open(from), open(to), after) : undefined),
    archive: (session) => zipEntries(open(session), `${part}/`),
    sweep: (session, folder, dryRun) => sweepWorkspace(open(session), folder, dryRun),
  };
}

export const PARTS: Record<PartName, SessionPart> = {
  history: logs("history", "jsonl"),
  state: logs("state", "json"),
  notes: workspace("notes"),
  files: workspace("files"),
};
