import * as z from "zod";
import { json, missing, stepped, zipped } from "../http/answers.ts";
import { sessionRoute, userRoute } from "../route.ts";
import { LOG, Match, PAGE, Progress, STEPS } from "./schemas.ts";

const Metadata = z.record(z.string(), z.unknown());

const SessionInfo = z.object({
  id: z.string(),
  title: z.string().optional(),
  metadata: Metadata.optional(),
  createdAt: z.string(),
  updatedAt: z.string(),
  expiresAt: z.string().optional(),
});

export const sessionRoutes = [
  userRoute("GET", "/sessions", {
    summary: "List the user's sessions, most recently active first",
    access: "read",
    query: z.object(PAGE),
    answers: { 200: Progress.extend({ sessions: z.array(SessionInfo) }) },
    handle: async ({ user, query }) => json(await user.sessions(query)),
  }),
  userRoute("GET", "/search", {
    summary: "Find text in one log of each of the user's sessions",
    access: "read",
    query: z.object({ ...LOG, text: z.string(), ...PAGE }),
    answers: { 200: Progress.extend({ matches: z.array(Match.extend({ session: z.string() })) }) },
    handle: async ({ user, query }) => json(await user.search(query)),
  }),
  sessionRoute("GET", "", {
    summary: "Get a session's record",
    access: "read",
    answers: { 200: SessionInfo },
    handle: async ({ session }) => json((await session.info()) ?? missing("such session")),
  }),
  sessionRoute("PATCH", "", {
    summary: "Set a session's title, metadata or expiry; null clears one",
    access: "write",
    body: z.strictObject({
      title: z.string().nullish(),
      metadata: Metadata.nullish(),
      expiresAt: z.string().nullish(),
    }),
    answers: { 200: SessionInfo },
    handle: async ({ session, body }) => json(await session.update(body)),
  }),
  sessionRoute("DELETE", "", {
    summary: "Delete a session and all its content",
    access: "write",
    query: Progress,
    answers: STEPS,
    handle: async ({ session, query }) => stepped(await session.delete({ ...query, stepwise: true })),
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
