import { type Scope, subfolder } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import type { Id } from "../contract/ids.ts";
import { logPrefix } from "../layout/keys.ts";
import type { LogKind } from "../layout/parts.ts";
import { segmentOf } from "../layout/segment.ts";

/** A scope narrowed to one log's prefix. */
export interface LogFolder extends Scope {
  readonly kind: LogKind;
  /** Its prefix within the session, for messages. */
  readonly withinSession: string;
  /** During a read: the fence's look at the session, which goes on beside it. */
  readonly prepared?: Promise<void>;
  /** Told of the entries that a change removes, before it is committed. */
  readonly beforeRemoval?: (entries: { bytes: Uint8Array }) => Promise<void>;
  /** What its replies replaced in the session's files, which goes with them. */
  readonly replyVersions?: {
    dropErased(): Promise<void>;
    /** Looks beside a delete's first wave. What it returns drops them all, before the log goes. */
    prepareDelete(): () => Promise<void>;
  };
}

/** A log that can be written: creating one records its name. */
export interface NamedLog extends LogFolder {
  readonly name: string;
}

export function logFolder(session: Scope, kind: LogKind, segment: string): LogFolder {
  const withinSession = logPrefix(kind, segment);
  return { ...subfolder(session, withinSession), kind, withinSession };
}

export function damaged(folder: LogFolder, key: string, fault: string): HaversackError {
  const object = folder.withinSession + key;
  const message = `The session's object ${object} ${fault}. Restore it, or delete the log.`;
  return new HaversackError("damaged", message, { object });
}

export const logBusy = (): HaversackError =>
  new HaversackError("contended", "Other writers kept the log busy. Try again.");

export const namedLog = (session: Scope, kind: LogKind, name: Id): NamedLog => ({
  ...logFolder(session, kind, segmentOf(name)),
  name,
});
