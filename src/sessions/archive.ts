import type { Scope } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import type { SessionInfo } from "../contract/store.ts";
import { type ZipEntry, zipOf } from "../files/zip.ts";
import { RECORD } from "../layout/keys.ts";
import { PART_NAMES } from "../layout/parts.ts";
import type { OpenSession } from "./fork.ts";
import { PARTS } from "./parts.ts";
import { readRecord, sessionInfoOf } from "./record/record.ts";

/** Everything in a session, and last a `session.json` that describes it. */
async function* archiveEntries(session: Scope, info: SessionInfo): AsyncGenerator<ZipEntry> {
  const names: Record<string, string> = {};
  for (const part of PART_NAMES) yield* PARTS[part].archive(session, names);
  yield { name: RECORD, modifiedAt: new Date(info.updatedAt), body: JSON.stringify({ ...info, names }, null, 2) };
}

export async function zipSession(session: OpenSession): Promise<ReadableStream<Uint8Array>> {
  const { record } = await readRecord(session);
  if (record?.status !== "active") throw new HaversackError("not_found", `There is no session "${session.ids.id}".`);
  return zipOf(archiveEntries(session, sessionInfoOf(record)));
}
