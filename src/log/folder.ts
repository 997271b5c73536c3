import type { Scope } from "../bucket/scope.ts";
import { withPrefix } from "../bucket/wrappers/prefix.ts";
import { HaversackError } from "../contract/errors.ts";

/** The two places in a session that hold logs. A state document is a log of one entry. */
export const LOG_KINDS = ["history", "state"] as const;
export type LogKind = (typeof LOG_KINDS)[number];

/** A scope narrowed to one log's prefix. */
export interface LogFolder extends Scope {
  readonly kind: LogKind;
  /** Its prefix within the session, for messages. */
  readonly prefix: string;
}

export function logFolder(session: Scope, kind: LogKind, segment: string): LogFolder {
  const prefix = `${kind}/${segment}/`;
  return { ...session, bucket: withPrefix(session.bucket, prefix), kind, prefix };
}

export function damaged(folder: LogFolder, key: string, fault: string): HaversackError {
  const object = folder.prefix + key;
  return new HaversackError("damaged", `The session's object ${object} ${fault}. Restore it, or delete the log.`, {
    object,
  });
}

/** The log that a key in a session belongs to, and the key within it. */
export function logOfKey(key: string): { kind: LogKind; segment: string; rest: string } | undefined {
  const [first, segment, ...rest] = key.split("/");
  const kind = LOG_KINDS.find((candidate) => candidate === first);
  return kind && segment && rest.length ? { kind, segment, rest: rest.join("/") } : undefined;
}

export const logBusy = (): HaversackError =>
  new HaversackError("contended", "Other writers kept the log busy. Try again.");
