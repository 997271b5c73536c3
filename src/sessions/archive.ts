import type { Scope } from "../bucket/scope.ts";
import { parseId } from "../contract/ids.ts";
import type { SessionInfo } from "../contract/store.ts";
import { type ZipEntry, zipEntries } from "../files/zip.ts";
import { listLogs } from "../history/listing.ts";
import { namedLog } from "../history/log.ts";
import { exportJsonl } from "../history/read.ts";
import { segmentOf } from "../layout/segment.ts";
import { LOG_KINDS } from "../log/folder.ts";
import { pages } from "../wire/steps.ts";
import { NOTES, subfolder } from "./folder.ts";

const EXTENSION = { history: "jsonl", state: "json" };

/** Everything in a session. Logs are named by their key segments, which any file system takes; `session.json` maps them. */
export async function* sessionEntries(session: Scope, info: SessionInfo): AsyncGenerator<ZipEntry> {
  const names: Record<string, string> = {};
  for (const kind of LOG_KINDS) {
    for await (const { logs } of pages((cursor) => listLogs(session, kind, { cursor }))) {
      for (const log of logs.filter(({ count }) => kind === "history" || count > 0)) {
        const id = parseId(log.name, "log");
        const name = `${kind}/${segmentOf(id)}.${EXTENSION[kind]}`;
        names[name] = id;
        yield {
          name,
          modifiedAt: new Date(log.updatedAt),
          body: (await exportJsonl(namedLog(session, kind, id))).body,
        };
      }
    }
  }
  yield {
    name: "session.json",
    modifiedAt: new Date(info.updatedAt),
    body: JSON.stringify({ ...info, names }, null, 2),
  };
  yield* zipEntries(session, "files/");
  yield* zipEntries(subfolder(session, NOTES), NOTES);
}
