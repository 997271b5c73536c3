import type { ObjectInfo } from "../bucket/bucket.ts";
import { type Scope, subfolder } from "../bucket/scope.ts";
import { MAIN_LOG } from "../contract/history.ts";
import { parseId } from "../contract/ids.ts";
import type { ForkOptions } from "../contract/store.ts";
import { cleanUpWorkspace } from "../files/cleanup.ts";
import { sweepVersions } from "../files/versions/expire.ts";
import { planDirectory, type ZipPlan } from "../files/zip.ts";
import { sweepLog } from "../history/sweep.ts";
import { isInternalFolder, VERSIONS } from "../layout/keys.ts";
import { type LogKind, type PartName, SESSION_PARTS } from "../layout/parts.ts";
import { segmentOf } from "../layout/segment.ts";
import { logFolder } from "../log/folder.ts";
import { planLogs } from "./archive-logs.ts";
import { copyAttachments } from "./attachments/fork.ts";
import { planAttachments, sweepAttachmentsFolder } from "./attachments/part.ts";
import { copyLogs, copyOneLog } from "./forking/logs.ts";
import { type Sides, sidesAt } from "./forking/sides.ts";
import { copyWithVersions } from "./forking/versions.ts";
import { withReplyVersions } from "./replies/erasure.ts";
import { sweepShare } from "./shares/sweep.ts";

/** What sweeping a part removed or finished. */
export interface Leftovers {
  /** Chunks and ring slots that no log refers to, and shares that have expired. */
  orphans: number;
  unfinishedErasures: number;
  /** Branches older than the limit `branchSeconds`. */
  expiredBranches: number;
  /** Tracked changes older than the limit `versionSeconds`. */
  expiredVersions: number;
  stalePacks: number;
  abandonedUploads: number;
}

/** What must be done for each part of a session. Deleting and counting go by prefix, and need nothing here. */
export interface SessionPart {
  /** One step of a fork, from "" or from what the step before returned. Returns where to go on, if more is left. */
  copy(
    sides: Sides,
    options: ForkOptions,
    place: string,
    whole: (...parts: PartName[]) => Promise<boolean>,
  ): Promise<string | undefined>;
  /** Lists the part for a zip. `names` takes the original id of each entry that is not named by it. */
  archive(session: Scope, names: Record<string, string>): Promise<ZipPlan>;
  /**
   * Removes what has expired in one of the part's folders, and what crashes and races left there. `dueAt` is when it will
   * have more to do, unless a listing shows that. `listed` is all that the folder holds, if the caller knows.
   */
  sweep(
    session: Scope,
    folder: string,
    dryRun: boolean,
    listed?: readonly ObjectInfo[],
  ): Promise<Partial<Leftovers> & { dueAt?: number }>;
}

function logs(kind: LogKind): SessionPart {
  return {
    async copy(sides, { at, log = MAIN_LOG }, place) {
      if (at === undefined) return copyLogs(sides, kind, place);
      if (kind !== "history") return undefined;
      return copyOneLog(sides, kind, segmentOf(parseId(log, "log")), { count: at, after: place || undefined });
    },

    archive: (session, names) => planLogs(session, kind, names),

    sweep: (session, segment, dryRun, listed) =>
      sweepLog(withReplyVersions(session, logFolder(session, kind, segment)), dryRun, listed),
  };
}

/** Sweeps one folder of a workspace. Its files need no upkeep, however many they are. */
export const sweepWorkspace: SessionPart["sweep"] = async (workspace, folder, dryRun) => {
  if (`${folder}/` === VERSIONS) return sweepVersions(workspace, dryRun);
  return isInternalFolder(folder) ? cleanUpWorkspace(workspace, { dryRun }) : {};
};

function workspace(part: "files" | "notes"): SessionPart {
  const prefix = SESSION_PARTS[part];
  const open = (session: Scope): Scope => subfolder(session, prefix);
  return {
    copy: async (sides, options, place) =>
      options.files !== false
        ? copyWithVersions(sidesAt(sides, prefix), place, part === "files" ? options : {})
        : undefined,
    archive: (session) => planDirectory(open(session), "", `${part}/`),
    sweep: (session, folder, dryRun) => sweepWorkspace(open(session), folder, dryRun),
  };
}

export const PARTS: Record<PartName, SessionPart> = {
  history: logs("history"),
  state: logs("state"),
  attachments: {
    copy: copyAttachments,
    archive: planAttachments,
    sweep: sweepAttachmentsFolder,
  },
  notes: workspace("notes"),
  // A share is a grant and not content: it belongs to one session, and to no copy of it.
  shares: {
    copy: async () => undefined,
    archive: async () => ({ calls: 0, heldBytes: 0, async *entries() {} }),
    sweep: sweepShare,
  },
  files: workspace("files"),
};
