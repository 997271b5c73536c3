import type { Scope } from "../bucket/scope.ts";
import { toBytes } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";
import { parseId } from "../contract/ids.ts";
import type { ZipEntry, ZipPlan } from "../files/zip.ts";
import { listForZip } from "../files/zip-listing.ts";
import { describeBranches, readLimbs } from "../history/branches/stored.ts";
import { readBlocks } from "../history/read.ts";
import { logOfKey } from "../layout/keys.ts";
import { type LogKind, SESSION_PARTS } from "../layout/parts.ts";
import { segmentOf } from "../layout/segment.ts";
import { type LogFolder, logFolder } from "../log/folder.ts";
import type { Head } from "../log/format/head.ts";
import { type PlacedBlock, readSpans, spansOf } from "../log/format/sequence.ts";
import { isEmptyVersion } from "../log/format/version.ts";
import { readRing, ringAfterMiss } from "../log/ring.ts";
import { slotsFor } from "../log/slots.ts";

const EXTENSIONS: Record<LogKind, string> = { history: "jsonl", state: "json" };

/** Copies, because the zip's reader owns what it is given and these bytes are the cache's. */
async function* bytesOf(blocks: AsyncIterable<PlacedBlock>): AsyncGenerator<Uint8Array> {
  for await (const block of blocks) yield new Uint8Array(block.bytes);
}

/** One log as of one commit: its entries, its lasting values and its branches. */
async function* entriesOf(log: LogFolder, head: Head, name: string, segment: string): AsyncGenerator<ZipEntry> {
  const modifiedAt = new Date(head.updatedAt);

  /** A chunk that has gone with a later commit is no damage. */
  async function explain(error: unknown): Promise<never> {
    await ringAfterMiss(log, head, error);
    throw new HaversackError("history_changed", `The log "${head.name}" changed while it was zipped. Ask again.`);
  }
  async function* bytesIn(spans: Parameters<typeof readSpans>[1]): AsyncGenerator<Uint8Array> {
    try {
      yield* bytesOf(readSpans(log, spans));
    } catch (error) {
      await explain(error);
    }
  }

  const values = Object.entries(head.values).filter(([, { transient }]) => !transient);
  async function* valuesJson(): AsyncGenerator<Uint8Array> {
    for (const [index, [key, { content }]] of values.entries()) {
      yield toBytes(`${index ? "," : "{"}${JSON.stringify(key)}:`);
      yield* bytesIn(spansOf(content));
    }
    yield toBytes("}\n");
  }
  if (values.length) yield { name: `values/${segment}.json`, modifiedAt, body: valuesJson() };

  const limbs = await readLimbs(log, head).catch(explain);
  if (limbs.length)
    yield {
      name: `branches/${segment}/index.json`,
      modifiedAt,
      body: JSON.stringify(describeBranches(limbs), null, 2),
    };
  for (const { id, spans } of limbs)
    yield { name: `branches/${segment}/${segmentOf(parseId(id, "branch"))}.jsonl`, modifiedAt, body: bytesIn(spans) };

  yield { name, modifiedAt, body: bytesOf(readBlocks(log, head, 0, head.count)) };
}

/** A session's logs of one kind. `names` takes the original id of each. */
export async function planLogs(session: Scope, kind: LogKind, names: Record<string, string>): Promise<ZipPlan> {
  const { objects } = await listForZip(session, SESSION_PARTS[kind]);
  const segments = new Set(objects.flatMap(({ key }) => logOfKey(session.prefix + key)?.folder ?? []));

  async function* entries(): AsyncGenerator<ZipEntry> {
    for (const segment of segments) {
      const log = logFolder(session, kind, segment);
      const { head } = await readRing(log);
      if (isEmptyVersion(head) && Object.keys(head.values).length === 0) continue;
      if (kind === "state" && head.count === 0) continue;
      // A key segment is a name that any file system takes.
      const name = `${kind}/${segment}.${EXTENSIONS[kind]}`;
      names[name] = head.name;
      yield* entriesOf(log, head, name, segment);
    }
  }

  // Each object is read once at most, and so is each slot that is still empty. Reading a log holds its own bytes.
  return {
    calls: objects.length + segments.size * (slotsFor(session) - 1),
    heldBytes: 0,
    entries,
  };
}
