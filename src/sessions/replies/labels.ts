import { digestOfLabel } from "../../files/versions/digests.ts";
import { eachLine } from "../../history/changes/removed-ids.ts";
import { keyOf } from "../../history/changes/values.ts";
import type { LogFolder } from "../../log/folder.ts";
import { labelsOf } from "../../log/format/entry-ids.ts";
import type { Head } from "../../log/format/head.ts";
import { type Span, spansOf } from "../../log/format/sequence.ts";

/** The digests of the labels under which these entries may have changed files. */
export async function labelsAmong(log: LogFolder, spans: readonly Span[]): Promise<Set<string>> {
  const labels = new Set<string>();
  await eachLine(log, spans, (line) => {
    for (const label of labelsOf(line)) labels.add(digestOfLabel(label));
  });
  return labels;
}

/** The same for a reply that is still being written, which is no entry yet. */
export async function liveLabels(log: LogFolder, head: Head): Promise<string[]> {
  const lease = head.values[keyOf("haversack", "lease")];
  const labels: string[] = [];
  await eachLine(log, lease ? spansOf(lease.content) : [], (line) => {
    const { label } = Object(JSON.parse(line));
    if (typeof label === "string") labels.push(digestOfLabel(label));
  });
  return labels;
}

/** Those of all a log's entries, in branches too. */
export const labelsHeld = (log: LogFolder, { entries, kept }: Head): Promise<Set<string>> =>
  labelsAmong(log, [...spansOf(entries), ...spansOf(kept)]);
