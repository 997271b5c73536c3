import { HaversackError } from "../../contract/errors.ts";
import type { HistoryMatch, HistoryWindow } from "../../contract/history.ts";
import type { AcrossSessions, SessionInfo, SessionMatch, SessionMatches, SessionQuery } from "../../contract/store.ts";
import { pages } from "../../wire/steps.ts";
import { type ConnectOptions, connect, requireSession } from "../connect.ts";
import { countText, print, printContent, timeText, warn } from "../output.ts";
import { usesS3 } from "../storage.ts";

const PAGE_SESSIONS = 200;

const describeSession = ({ id, updatedAt, title }: SessionInfo): string =>
  `${timeText(updatedAt)}  ${id}${title ? `\t${title}` : ""}`;

function warnOfUnreadable({ unreadable = [] }: AcrossSessions): void {
  for (const { session, message } of unreadable) warn(`Could not read ${session ?? "a session"}: ${message}`);
}

export async function sessions(options: ConnectOptions & Pick<SessionQuery, "limit" | "where">): Promise<void> {
  const user = await connect(options);
  const { where } = options;
  let left = options.limit ?? Number.POSITIVE_INFINITY;
  for await (const page of pages((cursor) => user.sessions({ cursor, where, limit: Math.min(left, PAGE_SESSIONS) }))) {
    await print(page.sessions, options, describeSession);
    warnOfUnreadable(page);
    left -= page.sessions.length;
    if (left <= 0) return;
  }
}

const describeMatch = ({ session, position, inTitle, role, preview }: SessionMatch): string =>
  `${session}\t${inTitle ? "title" : `#${position}${role ? ` ${role}` : ""}`}\t${preview.replace(/\s+/g, " ")}`;

export async function search(
  words: string[],
  options: ConnectOptions & { session?: string; log: string; limit?: number },
): Promise<void> {
  const user = await connect(options);
  const { session, log } = options;
  // The shell has taken the quotes off a phrase.
  const text = words.map((word) => (/^[^"]*\s[^"]*$/.test(word) ? `"${word}"` : word)).join(" ");
  let left = options.limit ?? Number.POSITIVE_INFINITY;
  let found = 0;
  async function pageAt(cursor: string | undefined): Promise<SessionMatches> {
    const query = { text, cursor, limit: Math.min(left, PAGE_SESSIONS) };
    if (session === undefined) return user.search({ ...query, log });
    const page = await user.session(session).history(log).search(query);
    return { ...page, matches: page.matches.map((match: HistoryMatch) => ({ session, ...match })) };
  }
  for await (const page of pages(pageAt)) {
    await print(page.matches, options, describeMatch);
    warnOfUnreadable(page);
    found += page.matches.length;
    left -= page.matches.length;
    if (left <= 0) return;
  }
  if (found === 0 && session !== undefined) await requireSession(session, options);
}

export async function update(
  id: string,
  options: ConnectOptions & { title?: string; set?: Record<string, unknown>; touch: boolean },
): Promise<void> {
  const { title, set: patch, touch } = options;
  if (title === undefined && !patch) throw new HaversackError("invalid_request", "Give --title or --set.");
  const session = (await connect(options)).session(id);
  await requireSession(id, options);
  const info = await session.update({ title: title === "" ? null : title, patch }, { ifExists: true, touch });
  await print([info], options, describeSession);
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
