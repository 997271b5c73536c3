import * as z from "zod";
import { json, missing, noContent } from "../http/answers.ts";
import { sessionRoute } from "../route.ts";
import { LOG, PAGE, Progress } from "./schemas.ts";

const Share = z
  .object({
    id: z.string(),
    url: z.string(),
    log: z.string(),
    count: z.number(),
    files: z.boolean(),
    createdAt: z.string(),
    expiresAt: z.string().optional(),
  })
  .meta({ title: "Share" });

export const shareRoutes = [
  sessionRoute("POST", "/shares", {
    summary: "Share a thread, as it is now, by a link that needs no token",
    access: "shares:write",
    body: z.strictObject({
      upTo: z.union([z.string(), z.number()]).optional().describe("The last message's id, or a number of entries."),
      ...LOG,
      files: z.boolean().optional().describe("Also show the session's files."),
      expiresIn: z.number().optional().describe("Seconds; no expiry by default."),
    }),
    answers: { 200: Share },
    handle: async ({ session, body }) => json(await session.share(body)),
  }),
  sessionRoute("GET", "/shares", {
    summary: "List a session's shares, oldest first",
    access: "shares:write",
    query: z.object(PAGE),
    answers: { 200: Progress.extend({ shares: z.array(Share), damaged: z.array(z.string()).optional() }) },
    handle: async ({ session, query }) => json(await session.shares(query)),
  }),
  sessionRoute("DELETE", "/shares/{share}", {
    summary: "Revoke a share",
    access: "shares:write",
    answers: { 204: null },
    handle: async ({ session, params }) =>
      (await session.unshare(params.share ?? "")) ? noContent() : missing("such share"),
  }),
].flat();
