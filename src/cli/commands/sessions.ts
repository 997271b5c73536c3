import type { HistoryWindow } from "../../contract/history.ts";
import type { SessionInfo } from "../../contract/store.ts";
import { pages } from "../../wire/steps.ts";
import { type ConnectOptions, connect, requireSession } from "../connect.ts";
import { countText, print, printContent, timeText, warn } from "../output.ts";
import { usesS3 } from "../storage.ts";

const PAGE_SESSIONS = 200;

const describeSession = ({ id, updatedAt, title }: SessionInfo): string =>
  `${timeText(updatedAt)}  ${id}${title ? `\t${title}` : ""}`;

export async function sessions(options: ConnectOptions & { limit?: number }): Promise<void> {
  const user = await connect(options);
  let left = options.limit ?? Number.POSITIVE_INFINITY;
  for await (const { sessions } of pages((cursor) => user.sessions({ cursor, limit: Math.min(left, PAGE_SESSIONS) }))) {
    await print(sessions, options, describeSession);
    left -= sessions.length;
    if (left <= 0) return;
  }
}

interface HistoryOptions extends ConnectOptions, HistoryWindow {
  log: string;
  follow?: boolean;
}

export async function history(id: string, options: HistoryOptions): Promise<void> {
  const { last, from, limit, follow } = options;
  // While this process held the folder, no other could write to it.
  const session = (await connect(options, { service: follow && !usesS3() ? "--follow" : undefined })).session(id);
  const log = session.history(options.log).raw;
  const { body, version, count } = await log.export({ last, from, limit });
  await printContent(body);
  if (!follow) return count === 0 ? requireSession(id, options) : undefined;
  for await (const event of log.follow({ after: version })) {
    if (event.type === "reset")
      warn(`The history was changed, and now has ${countText(event.count, "entry", "entries")}.`);
    else if (event.position >= (from ?? 0)) await printContent(`${event.entry}\n`);
  }
}
