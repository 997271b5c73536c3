import * as z from "zod";
import { versionIn } from "../../src/wire/headers.ts";
import { json, missing, versioned } from "../http/answers.ts";
import { receiveFile, serveFile } from "../http/file.ts";
import { sessionRoute } from "../route.ts";
import { CONTENT_TYPE, WrittenFile } from "./files.ts";
import { Link } from "./schemas.ts";
import { uploadRoutesOf } from "./uploads.ts";

const MOST_LINKS = 1000;

/** A `{path}` here is an attachment's: `{id}/{name}`. */
export const attachmentRoutes = [
  sessionRoute("PUT", "/attachments/files/{path}", {
    summary: "Store an attachment under a new id of 32 hexadecimal digits, and its name",
    access: "files:write",
    query: z.object(CONTENT_TYPE),
    accepts: { "*/*": null },
    headers: ["If-None-Match"],
    answers: { 200: WrittenFile },
    handle({ request, session, path, query, limits }) {
      const bound = { maxBytes: limits.uploadBytes, limit: "uploadBytes" };
      return receiveFile(request, session.attachments.raw, path, { ...query, ...bound });
    },
  }),
  sessionRoute("GET", "/attachments/files/{path}", {
    summary: "Download an attachment, or a range of it",
    access: "history:read",
    headers: ["Range", "If-Range", "If-Match", "If-None-Match"],
    answers: { 200: "*/*", 206: "*/*", 304: null },
    handle({ request, session, path }) {
      const etag = request.headers.get("If-Match") ?? "*";
      return serveFile(request, session.attachments.raw, path, { version: etag === "*" ? undefined : versionIn(etag) });
    },
  }),
  sessionRoute("GET", "/attachments/stat/{path}", {
    summary: "Describe an attachment",
    access: "history:read",
    answers: { 200: WrittenFile.extend({ contentType: z.string(), modifiedAt: z.string() }) },
    handle: async ({ session, path }) =>
      versioned((await session.attachments.raw.stat(path)) ?? missing(`attachment "${path}"`)),
  }),
  sessionRoute("POST", "/attachments/links", {
    summary: "Sign a link to each of these attachments",
    access: "history:read",
    body: z.strictObject({
      references: z.array(z.string()).max(MOST_LINKS),
      expiresIn: z.number().optional().describe("Seconds; a day by default."),
    }),
    bodyLimit: "batchBytes",
    answers: { 200: z.object({ links: z.array(Link) }) },
    handle: async ({ session, body }) => json({ links: await session.attachments.links(body.references, body) }),
  }),
  sessionRoute("POST", "/attachments/copy", {
    summary: "Put a copy of an attachment into the session's files",
    access: "files:write",
    body: z.strictObject({ reference: z.string() }),
    answers: { 200: z.object({ path: z.string() }) },
    handle: async ({ session, body }) => json(await session.attachments.copyToFiles(body.reference)),
  }),
  uploadRoutesOf((method, path, { handle, ...route }) =>
    sessionRoute(method, `/attachments${path}`, {
      ...route,
      access: "files:write",
      headers: route.headers?.filter((name) => name !== "If-Match"),
      handle: (call) => handle({ ...call, workspace: call.session.attachments.raw }),
    }),
  ),
].flat();
