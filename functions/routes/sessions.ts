import * as z from "zod";
import { filterIn } from "../../src/wire/filter.ts";
import { termsIn } from "../../src/wire/headers.ts";
import { isUnchanged, json, missing, notModified, stepped, versioned, zipped } from "../http/answers.ts";
import { sessionRoute, userRoute } from "../route.ts";
import { LOG, Match, PAGE, Progress, STEPS } from "./schemas.ts";

const Metadata = z.record(z.string(), z.unknown());

const SessionInfo = z
  .object({
    id: z.string(),
    title: z.string().optional(),
    metadata: Metadata.optional(),
    createdAt: z.string(),
    updatedAt: z.string(),
    expiresAt: z.string().optional(),
    version: z.string(),
  })
  .meta({ title: "SessionInfo" });

const AcrossSessions = Progress.extend({
  unreadable: z
    .array(
      z
        .object({
          session: z.string().optional(),
          code: z.enum(["damaged", "unsupported_format"]),
          message: z.string(),
        })
        .meta({ title: "Unreadable" }),
    )
    .optional(),
});

const SessionMatch = Match.extend({
  session: z.string(),
  title: z.string().optional(),
  inTitle: z.literal(true).optional().describe("The title itself matched."),
}).meta({ title: "SessionMatch" });

export const sessionRoutes = [
  userRoute("GET", "/sessions", {
    summary: "List the user's sessions, most recently active first",
    access: "read",
    query: z.object({
      ...PAGE,
      where: z.string().optional().describe('Metadata fields that must be equal, as JSON: `{"pinned":true}`.'),
    }),
    answers: { 200: AcrossSessions.extend({ sessions: z.array(SessionInfo) }) },
    handle: async ({ user, query }) => json(await user.sessions({ ...query, where: filterIn(query.where) })),
  }),
  userRoute("GET", "/search", {
    summary: "Find words in the title and one log of each of the user's sessions",
    access: "read",
    query: z.object({ ...LOG, text: z.string(), ...PAGE }),
    answers: { 200: AcrossSessions.extend({ matches: z.array(SessionMatch) }) },
    handle: async ({ user, query }) => json(await user.search(query)),
  }),
  sessionRoute("GET", "", {
    summary: "Get a session's record",
    access: "read",
    headers: ["If-None-Match"],
    answers: { 200: SessionInfo, 304: null },
    async handle({ request, session }) {
      const info = (await session.info()) ?? missing("such session");
      return isUnchanged(request, info.version) ? notModified(info.version) : versioned(info);
    },
  }),
  sessionRoute("PATCH", "", {
    summary: "Set a session's title, metadata or expiry; null clears one",
    access: "write",
    query: z.object({
      ifExists: z.boolean().optional().describe("Answer 412 sooner than create the session."),
      touch: z.boolean().optional().describe("False keeps the session's place in the list."),
    }),
    body: z.strictObject({
      title: z.string().nullish(),
      metadata: Metadata.nullish(),
      patch: Metadata.optional().describe("A JSON merge patch of the metadata."),
      expiresAt: z.string().nullish(),
      times: z.strictObject({ createdAt: z.string(), updatedAt: z.string() }).optional(),
    }),
    headers: ["If-Match", "If-None-Match"],
    answers: { 200: SessionInfo },
    handle: async ({ request, session, query, body }) =>
      versioned(await session.update(body, { ...termsIn(request.headers), ...query })),
  }),
  sessionRoute("DELETE", "", {
    summary: "Delete a session and all its content",
    access: "write",
    query: Progress,
    headers: ["If-Match"],
    answers: STEPS,
    async handle({ request, session, query }) {
      const { ifVersion } = termsIn(request.headers);
      return stepped(await session.delete({ ...query, ifVersion, stepwise: true }));
    },
  }),
  sessionRoute("POST", "/fork", {
    summary: "Copy a session into a new, independent one",
    access: "write",
    query: Progress,
    body: z.strictObject({
      to: z.string(),
      at: z.number().optional().describe("Keep only this many entries of `log`."),
      ...LOG,
      files: z.boolean().optional(),
      title: z.string().optional(),
    }),
    answers: STEPS,
    async handle({ user, session, query, body: { to, ...options } }) {
      return stepped(await user.fork(session.id, to, { ...options, ...query, stepwise: true }));
    },
  }),
  sessionRoute("GET", "/archive", {
    summary: "Download a session's record, files, notes, logs and state as a zip",
    access: "read",
    answers: { 200: "application/zip" },
    handle: async ({ session }) => zipped("session", await session.zip()),
  }),
].flat();
