import { bytesToHex } from "@noble/hashes/utils.js";
import type { Scope } from "../../bucket/scope.ts";
import { hasCode } from "../../contract/errors.ts";
import { eraseLabels, listLabels } from "../../files/versions/erase.ts";
import { markExpired } from "../../files/versions/expire.ts";
import { type LineKeys, lookUp } from "../../history/lookup.ts";
import { withHead } from "../../history/read.ts";
import type { LogFolder } from "../../log/folder.ts";
import { labelsHeld, liveLabels } from "./labels.ts";

// A reply's file versions go when the reply is erased from its log.

/** A closed id's mark has the bits of that label's digest. */
const AS_LABEL: LineKeys = {
  name: "label",
  keyOf: (mark) => bytesToHex(Uint8Array.from(atob(JSON.parse(mark)), (character) => character.charCodeAt(0))),
};

/** The head's closed ids outlast a crash, so whoever finishes an erasure finds the same labels. */
async function dropClosed(session: Scope, log: LogFolder): Promise<void> {
  const labels = await listLabels(session.bucket);
  if (labels.size === 0) return;
  const { closed, held } = await withHead(log, async (head) => {
    const closed = new Set<string>();
    await lookUp(log, head.closed, AS_LABEL, labels, ({ key }) => closed.add(key));
    return { closed: [...closed], held: closed.size > 0 ? await labelsHeld(log, head) : closed };
  });
  // A redacted reply stays, and its undo must not seem to succeed.
  const redacted = closed.filter((label) => held.has(label));
  await markExpired(session, redacted);
  await eraseLabels(session.bucket, closed);
}

/** Nothing says afterwards what a deleted log held, so its labels go first. A damaged log is deleted all the same. */
async function dropHeld(session: Scope, log: LogFolder, labels: ReadonlySet<string>): Promise<void> {
  if (labels.size === 0) return;
  const held = await withHead(log, async (head) => {
    const closed: string[] = [];
    await lookUp(log, head.closed, AS_LABEL, labels, ({ key }) => closed.push(key));
    return [...closed, ...(await labelsHeld(log, head)), ...(await liveLabels(log, head))];
  }).catch((error: unknown) => {
    if (!hasCode(error, "damaged")) throw error;
    return [];
  });
  await eraseLabels(
    session.bucket,
    held.filter((label) => labels.has(label)),
  );
}

/** A log of the session whose erasures and whose delete take its replies' versions along. */
export function withReplyVersions<T extends LogFolder>(session: Scope, log: T): T {
  if (log.kind !== "history") return log;
  const replyVersions: LogFolder["replyVersions"] = {
    dropErased: () => dropClosed(session, log),
    prepareDelete() {
      const labels = listLabels(session.bucket);
      labels.catch(() => {});
      return async () => dropHeld(session, log, await labels);
    },
  };
  return { ...log, replyVersions };
}
