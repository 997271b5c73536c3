import { listPages } from "../../bucket/listing.ts";
import type { Scope } from "../../bucket/scope.ts";
import { referencesIn } from "../../contract/attachments.ts";
import { toText } from "../../contract/bytes.ts";
import { withHead } from "../../history/read.ts";
import { segmentIn } from "../../layout/keys.ts";
import { type LogKind, SESSION_PARTS } from "../../layout/parts.ts";
import { type LogFolder, logFolder } from "../../log/folder.ts";
import type { Block } from "../../log/format/block.ts";
import { readSpans, spansOf } from "../../log/format/sequence.ts";

const KINDS: readonly LogKind[] = ["history", "state"];

const ID = { from: "attachment:".length, digits: 32 };

export const idsIn = ({ bytes }: Pick<Block, "bytes">): string[] =>
  referencesIn(toText(bytes)).map((reference) => reference.slice(ID.from, ID.from + ID.digits));

/** The attachments that a log names as of one commit: in entries, branches, values and a run's events. */
export function namedBy(log: LogFolder): Promise<Set<string>> {
  return withHead(log, async ({ entries, kept, journal, values }) => {
    // safeguard: branches-name
    const sequences = [entries, kept, journal, ...Object.values(values).map(({ content }) => content)];
    const named = new Set<string>();
    const spans = sequences.flatMap((sequence) => spansOf(sequence));
    for await (const block of readSpans(log, spans)) for (const id of idsIn(block)) named.add(id);
    return named;
  });
}

/** A session's logs and state documents, in the order of their prefixes, from the first after `after`. */
export async function* logsOf(session: Scope, after = ""): AsyncGenerator<LogFolder> {
  for (const kind of KINDS) {
    const prefix = SESSION_PARTS[kind];
    for await (const { prefixes } of listPages(session.bucket, { prefix, shallow: true, after: after || undefined }))
      for (const folder of prefixes) yield logFolder(session, kind, segmentIn(prefix, folder));
  }
}

/** Those of `ids` that nothing in the session names. A damaged log might name any, and so is an error. */
export async function unnamedAmong(session: Scope, ids: Iterable<string>): Promise<Set<string>> {
  const unnamed = new Set(ids);
  if (unnamed.size === 0) return unnamed;
  for await (const log of logsOf(session)) {
    for (const id of await namedBy(log)) unnamed.delete(id);
    if (unnamed.size === 0) break;
  }
  return unnamed;
}
