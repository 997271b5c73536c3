import type { SessionInfo } from "../../contract/store.ts";
import { pages } from "../../wire/steps.ts";
import { type ConnectOptions, connect } from "../connect.ts";
import { print, timeText } from "../output.ts";

const PAGE_SESSIONS = 200;

const describe = ({ id, updatedAt, title }: SessionInfo): string =>
  `${timeText(updatedAt)}  ${id}${title ? `\t${title}` : ""}`;

export async function run(options: ConnectOptions & { limit?: number }): Promise<void> {
  const user = await connect(options);
  let left = options.limit ?? Number.POSITIVE_INFINITY;
  for await (const { sessions } of pages((cursor) => user.sessions({ cursor, limit: Math.min(left, PAGE_SESSIONS) }))) {
    await print(sessions, options, describe);
    left -= sessions.length;
    if (left <= 0) return;
  }
}
