import type { Scope } from "../bucket/scope.ts";
import { segmentOf } from "../bucket/segment.ts";
import { pages } from "../contract/calls.ts";
import { parseId } from "../contract/ids.ts";
import type { SessionInfo } from "../contract/store.ts";
import { type ZipEntry, zipEntries } from "../files/zip.ts";
import { listLogs } from "../history/directory.ts";
import { LOG_KINDS } from "../history/folder.ts";
import { namedLog } from "../history/log.ts";
import { exportJsonl } from "../history/read.ts";
import { below, NOTES } from "./layout.ts";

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
  yield* zipEntries(below(session, NOTES), NOTES);
}
