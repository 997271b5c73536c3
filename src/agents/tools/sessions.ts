import * as z from "zod";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { HistoryStream } from "../../contract/history.ts";
import { DEFAULT_LIMITS } from "../../contract/limits.ts";
import type { Session, SessionList, SessionMatches } from "../../contract/store.ts";
import { filterIn, parseFilter, passes } from "../../wire/filter.ts";
import { checkJson } from "../../wire/json-check.ts";
import { readJsonl } from "../../wire/jsonl.ts";
import { MAX_MESSAGE_VALUES, textOfValue, viewOf } from "../../wire/messages.ts";
import { excerpt } from "../../wire/text.ts";
import { clip, cursorInput, cut, fitting, MAX_OUTPUT, paged } from "./output.ts";
import { defineTool, type Tool, type ToolContext } from "./tool.ts";

const MAX_MESSAGE = 2000;

/** What is stored has passed the store's own limits, which may be higher than the defaults. */
const NO_LIMITS = { ...DEFAULT_LIMITS, entryBytes: 2 ** 31, jsonDepth: 2 ** 31 };

/** A token that is bound to one session is refused the user's others, and still has its own. */
function orOwnSession<T>(run: ToolContext, all: Promise<T>, own: (session: Session) => Promise<T>): Promise<T> {
  return all.catch((error) => {
    if (hasCode(error, "forbidden")) return own(run.session());
    throw error;
  });
}

const unreadableRows = ({ unreadable = [] }: Pick<SessionList, "unreadable" | "cursor">): string[] =>
  unreadable.map(({ session, code }) => JSON.stringify({ sessionId: session, unreadable: code }));

const list = defineTool({
  name: "session_list",
  description: "List the user's conversations that you may see, most recently active first.",
  access: "read",
  input: {
    // Text, because a strict schema allows no object with fields of any name.
    where: z
      .preprocess((value) => (value instanceof Object ? JSON.stringify(value) : value), z.string())
      .optional()
      .describe('Metadata that must be equal, as JSON: {"pinned":true}'),
    cursor: cursorInput,
  },
  execute: (run, { where: json, cursor }) =>
    paged(cursor, json ? "No session has that metadata." : "There are no sessions.", async (cursor) => {
      const where = filterIn(json || undefined);
      const page = await orOwnSession<SessionList>(
        run,
        run.user.sessions({ limit: 50, where, cursor }),
        async (session) => {
          const info = await session.info();
          return { sessions: info && passes(parseFilter(where, DEFAULT_LIMITS), info) ? [info] : [] };
        },
      );
      const rows = page.sessions.map(({ id, title, updatedAt }) =>
        JSON.stringify({ sessionId: id, title: title && clip(title, 200), updatedAt }),
      );
      return { rows: [...rows, ...unreadableRows(page)], cursor: page.cursor };
    }),
});

function transcriptOf(line: string): string {
  const view = checkJson(line, NO_LIMITS.jsonDepth).values <= MAX_MESSAGE_VALUES && viewOf(JSON.parse(line));
  if (!view) return line;
  const calls = view.calls.map(({ name, input }) => `[calls ${name} ${textOfValue(input)}]`);
  const results = view.results.map(({ output }) => `[result] ${textOfValue(output)}`);
  return `${view.role}: ${[...results, view.text, ...calls].filter(Boolean).join("\n") || "[reasoning]"}`;
}

/** Streamed, because a few entries of several megabytes each would not fit in a Worker at once. */
async function transcriptRows({ body, first }: HistoryStream): Promise<string[]> {
  const rows: string[] = [];
  for await (const batch of readJsonl(body, NO_LIMITS)) {
    for (const line of batch) {
      const position = first + rows.length;
      const text = transcriptOf(line);
      const rest = text.length > MAX_MESSAGE ? ` [For all of it, call with {"position":${position}}.]` : "";
      rows.push(`#${position} ${clip(text, MAX_MESSAGE).replaceAll("\n", "\n  ")}${rest}`);
    }
  }
  return rows;
}

async function lastMessages(session: Session, lastN: number, before: number | undefined): Promise<string> {
  const from = Math.max(0, (before ?? 0) - lastN);
  const page = await session.history().export(before === undefined ? { last: lastN } : { from, limit: before - from });
  const rows = await transcriptRows(page);
  if (!page.count && !(await session.info())) return `No messages: there is no session ${JSON.stringify(session.id)}.`;
  if (!rows.length) return `No messages here. The session has ${page.count}.`;
  const dropped = rows.length - fitting(rows.toReversed());
  const text = rows.slice(dropped).join("\n");
  return page.first + dropped > 0 ? cut(text, { before: page.first + dropped }) : text;
}

async function oneMessage(session: Session, position: number, offset: number): Promise<string> {
  const { entries, count } = await session.history().raw.read({ from: position, limit: 1 });
  if (entries[0] === undefined) {
    throw new HaversackError("invalid_request", `There is no message #${position}; the session has ${count}.`);
  }
  const whole = transcriptOf(entries[0]);
  const text = excerpt(whole, offset, offset + MAX_OUTPUT);
  return offset + MAX_OUTPUT < whole.length ? cut(text, { offset: offset + text.length }) : text;
}

const history = defineTool({
  name: "session_history",
  description: "Read the last messages of a conversation, oldest first, each after its position.",
  access: "read",
  input: {
    sessionId: z.string().optional().describe("This conversation by default"),
    lastN: z.int().min(1).max(200).optional().describe("How many messages; 20 by default"),
    before: z.int().min(1).optional().describe("Only messages before this position"),
    position: z.int().min(0).optional().describe("Read just this message, in full"),
    offset: z.int().min(0).optional().describe("Characters of that message to skip"),
  },
  execute(run, { sessionId, lastN = 20, before, position, offset = 0 }) {
    const session = sessionId ? run.user.session(sessionId) : run.session();
    return position === undefined ? lastMessages(session, lastN, before) : oneMessage(session, position, offset);
  },
});

const search = defineTool({
  name: "session_search",
  description:
    "Find words, ignoring case, in the titles and messages of the conversations that you may see. Newest first, with previews.",
  access: "read",
  input: {
    query: z.string().min(1).describe('Words that must all be in one message, or a "phrase"; not a pattern'),
    maxResults: z.int().min(1).max(50).optional().describe("10 by default"),
    cursor: cursorInput,
  },
  execute: (run, { query, maxResults = 10, cursor }) =>
    paged(cursor, "No matches.", async (cursor) => {
      const wanted = { text: query, limit: maxResults, cursor };
      const page = await orOwnSession<SessionMatches>(run, run.user.search(wanted), async (session) => {
        const own = await session.history().search(wanted);
        return { ...own, matches: own.matches.map((match) => ({ ...match, session: session.id })) };
      });
      const rows = page.matches.map(({ session, title, inTitle, position, role, preview }) =>
        JSON.stringify({
          sessionId: session,
          title: title && clip(title, 200),
          ...(!inTitle && { position, role, preview }),
        }),
      );
      return { rows: [...rows, ...unreadableRows(page)], cursor: page.cursor };
    }),
});

export const sessionTools: Tool[] = [list, history, search];
