import * as z from "zod";
import { toBytes } from "../../src/contract/bytes.ts";
import type { HistoryStream } from "../../src/contract/history.ts";
import { etagOf, HEADER, JSONL } from "../../src/wire/headers.ts";
import { COMMA } from "../../src/wire/json-check.ts";
import { NEWLINE } from "../../src/wire/jsonl.ts";
import { piecesOf, streamFrom } from "../../src/wire/streams.ts";
import {
  content,
  isUnchanged,
  type Json,
  json,
  missing,
  noContent,
  notModified,
  type Reply,
  versioned,
} from "../http/answers.ts";
import { followResponse } from "../http/events.ts";
import { sessionRoute } from "../route.ts";
import { SENT_IN_PIECES } from "../trace.ts";
import { CONDITIONS, Damaged, Link, LOG, Match, PAGE, Progress, Space, termsOf, WINDOW } from "./schemas.ts";

const LogInfo = z
  .object({ name: z.string(), count: z.number(), version: z.string(), updatedAt: z.string() })
  .meta({ title: "LogInfo" });

const HistoryPage = z
  .object({
    entries: z.array(z.unknown()).describe("Oldest first."),
    first: z.number(),
    count: z.number().describe("The whole log's length."),
    version: z.string(),
  })
  .meta({ title: "HistoryPage" });

/** For generated clients, which read no JSONL. The lines are streamed into the array as they are, and never built. */
function pageOf({
  body,
  length,
  first,
  count,
  version,
}: HistoryStream): Reply<200, Json<z.output<typeof HistoryPage>>> {
  async function* pieces(): AsyncGenerator<Uint8Array> {
    let commas = length - 1;
    let opening = [toBytes(`${JSON.stringify({ first, count, version }).slice(0, -1)},"entries":[`)];
    // The opening waits for the first piece, so that a reader who leaves always ends the log's stream.
    for await (const piece of piecesOf(body)) {
      const copy = Uint8Array.from(piece);
      for (let at = copy.indexOf(NEWLINE); at >= 0 && commas-- > 0; at = copy.indexOf(NEWLINE, at)) copy[at] = COMMA;
      yield* [...opening, copy];
      opening = [];
    }
    yield* [...opening, toBytes("]}")];
  }
  const response: Response = content(200, "application/json", streamFrom(pieces()), { ETag: etagOf(version) });
  SENT_IN_PIECES.add(response);
  return response as ReturnType<typeof pageOf>;
}

export const historyRoutes = [
  sessionRoute("GET", "/history", {
    summary: "Read a log: all of it, the last entries, or a range",
    access: "read",
    query: z.object({ ...LOG, ...WINDOW }),
    headers: ["If-None-Match"],
    answers: { 200: JSONL, 304: null },
    async handle({ session, request, query: { log, ...window } }) {
      const { body, first, length, count, version } = await session.history(log).raw.export(window);
      if (isUnchanged(request, version)) return body.cancel().then(() => notModified(version));
      const headers = {
        ETag: etagOf(version),
        [HEADER.first]: String(first),
        [HEADER.entries]: String(length),
        [HEADER.count]: String(count),
      };
      return content(200, JSONL, body, headers);
    },
  }),
  sessionRoute("GET", "/history/entries", {
    summary: "Read a window of a log as one JSON document",
    access: "read",
    query: z.object({ ...LOG, ...WINDOW }),
    answers: { 200: HistoryPage },
    handle: async ({ session, query: { log, ...window } }) => pageOf(await session.history(log).raw.export(window)),
  }),
  sessionRoute("GET", "/history/snapshot", {
    summary: "Read entries, values and branches as of one commit: a line with all but the entries, then those",
    access: "read",
    query: z.object({
      ...LOG,
      ...WINDOW,
      space: Space,
      values: z.string().optional().describe("Names, with commas between them; all by default."),
      afterValue: z.string().optional().describe("Starts the entries at the `upTo` of this value."),
      branches: z.boolean().optional(),
      journalFrom: z.number().optional(),
    }),
    answers: { 200: JSONL },
    async handle({ session, query: { log, values, ...query } }) {
      const names = values?.split(",").filter(Boolean);
      const { body, ...facts } = await session.history(log).raw.exportSnapshot({ ...query, values: names });
      async function* lines(): AsyncGenerator<Uint8Array> {
        yield toBytes(`${JSON.stringify(facts)}\n`);
        yield* piecesOf(body);
      }
      return content(200, JSONL, streamFrom(lines()));
    },
  }),
  sessionRoute("DELETE", "/history", {
    summary: "Delete a log",
    access: "write",
    query: z.object(LOG),
    headers: CONDITIONS,
    answers: { 204: null },
    handle: async ({ session, query, request }) =>
      (await session.history(query.log).delete(termsOf(request))) ? noContent() : missing("such log"),
  }),
  sessionRoute("GET", "/history/info", {
    summary: "Get a log's length and version",
    access: "read",
    query: z.object(LOG),
    answers: { 200: LogInfo },
    handle: async ({ session, query }) => versioned((await session.history(query.log).stat()) ?? missing("such log")),
  }),
  sessionRoute("GET", "/history/search", {
    summary: "Find text in a log, newest first",
    access: "read",
    query: z.object({ ...LOG, text: z.string(), ...PAGE }),
    answers: { 200: Progress.extend({ matches: z.array(Match) }) },
    handle: async ({ session, query: { log, ...query } }) => json(await session.history(log).search(query)),
  }),
  sessionRoute("GET", "/history/events", {
    summary: "Follow a log as server-sent events",
    access: "read",
    query: z.object({ ...LOG, after: z.string().optional().describe("A version or an event's id; now by default.") }),
    headers: ["Last-Event-ID"],
    answers: { 200: "text/event-stream" },
    handle: (call) => followResponse(call, call.session.history(call.query.log).raw, call.access.expiresAt),
  }),
  sessionRoute("POST", "/history/links", {
    summary: "Sign a link that follows a log without a token",
    access: "read",
    query: z.object(LOG),
    body: z.strictObject({ expiresIn: z.number().optional() }),
    answers: { 200: Link },
    handle: async ({ session, query, body }) => json(await session.history(query.log).followLink(body)),
  }),
  sessionRoute("GET", "/logs", {
    summary: "List a session's logs",
    access: "read",
    query: z.object(PAGE),
    answers: { 200: Progress.extend({ logs: z.array(LogInfo), ...Damaged }) },
    handle: async ({ session, query }) => json(await session.logs(query)),
  }),
].flat();
