import { HaversackError } from "../../contract/errors.ts";
import type { RetryOptions } from "../../contract/history.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { Clock } from "../../wire/clock.ts";
import type { Block } from "../format/block.ts";
import { shortHash } from "../format/digest.ts";
import type { Head } from "../format/head.ts";
import { versionOf } from "../format/version.ts";
import type { Replacement } from "./rewrite.ts";

/** What a change does to one particular head. */
export interface LogEdit {
  replacements: readonly Replacement[];
  /** The `first` of the answer; the old length by default. */
  first?: number;
  /** Digests of ids to close to merges. */
  close?: Block;
  /** Changes to the sequences beside the entries. */
  beside?: Partial<Record<"journal" | "kept" | "branches", readonly Replacement[]>>;
  /** Given by a write whose answer names its commit: whether it kept a branch. */
  keeps?: boolean;
  /** Marks the removed text for erasure. */
  erase?: boolean;
  /** Other fields to set. A plan with these is committed even if it replaces nothing. */
  set?: Partial<Pick<Head, "idFields" | "erasing" | "values">>;
}

export const NO_CHANGE: LogEdit = { replacements: [] };

/** Changes nothing either, but is committed all the same. */
export const EMPTY_COMMIT: LogEdit = { replacements: [], set: {} };

/** How a write is recognised in a head's receipts. */
export interface WriteIdentity {
  list: "keyed" | "unkeyed";
  id: string;
  body: string;
  /** For a repeat: when its first attempt began. */
  began?: number;
}

/** A write that can be planned again on each new head until it wins. */
export interface LogWrite {
  /** Absent for housekeeping, which may be done twice. */
  identity?: WriteIdentity;
  /** Set on a plain append, to its size: it reads no entries, so it can share a commit. */
  sharedBytes?: number;
  /** The journal's old events are taken out of the bucket after the answer. */
  clearsJournal?: boolean;
  /** Throws to refuse the change. */
  plan(head: Head): LogEdit | Promise<LogEdit>;
}

const MAX_KEY_LENGTH = 256;

/** `request` and `block` are what a repeat must match. */
export function identify(clock: Clock, options: RetryOptions, request: unknown[], block?: Block): WriteIdentity {
  const { idempotencyKey: key, retryAge } = options;
  if (key === undefined) return { list: "unkeyed", id: clock.nonce(), body: "" };
  if (typeof key !== "string" || key === "" || key.length > MAX_KEY_LENGTH) {
    throw new HaversackError("invalid_request", `An idempotency key has 1 to ${MAX_KEY_LENGTH} characters.`);
  }
  checkInteger("retryAge", retryAge);
  return {
    list: "keyed",
    // safeguard: key-remembered
    id: shortHash([key]),
    // Salted with the key, which is not stored, so that this gives away nothing of a redacted entry.
    body: shortHash([key, ...request], block?.bytes).slice(0, 8),
    began: retryAge === undefined ? undefined : clock.now() - retryAge,
  };
}

export function requireVersion(head: Head, expected: string | undefined): void {
  const version = versionOf(head);
  if (expected === undefined || expected === version) return;
  const message = `The version is now ${version}, not ${expected}. Read again, then repeat the change.`;
  throw new HaversackError("precondition_failed", message, { version });
}
