import { HaversackError } from "../contract/errors.ts";
import { type ZipEntry, zipOf } from "../files/zip.ts";
import { RECORD } from "../layout/keys.ts";
import { PART_NAMES } from "../layout/parts.ts";
import type { OpenSession } from "./open-session.ts";
import { PARTS } from "./parts.ts";
import { lifeOf, readRecord, sessionInfoOf } from "./record/record.ts";
import { stillActive } from "./still-active.ts";

/** Everything in a session, and last a `session.json` that describes it. */
export async function zipSession(session: OpenSession): Promise<ReadableStream<Uint8Array>> {
  const { record } = await readRecord(session);
  if (record?.status !== "active") throw new HaversackError("not_found", `There is no session "${session.ids.id}".`);
  const [life, info] = [lifeOf(record), sessionInfoOf(record)];
  const names: Record<string, string> = {};
  const plans = await Promise.all(PART_NAMES.map((part) => PARTS[part].archive(session, names)));

  async function* description(): AsyncGenerator<ZipEntry> {
    // safeguard: zip-source-stands
    await stillActive(session, life, "zipped");
    yield { name: RECORD, modifiedAt: new Date(info.updatedAt), body: JSON.stringify({ ...info, names }, null, 2) };
  }
  return zipOf(session.runtime, [...plans, { calls: 1, heldBytes: 0, entries: description }]);
}
