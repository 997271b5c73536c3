import * as z from "zod";
import { HaversackError } from "../../src/contract/errors.ts";
import { termsIn, versionIn } from "../../src/wire/headers.ts";
import { json, missing, noContent, versioned } from "../http/answers.ts";
import { receiveFile, serveFile } from "../http/file.ts";
import { workspaceRoute } from "../route.ts";

export const WrittenFile = z
  .object({ path: z.string(), size: z.number(), version: z.string() })
  .meta({ title: "WrittenFile" });

export const CONTENT_TYPE = { contentType: z.string().optional().describe("Taken from the extension by default.") };

const Edit = z
  .union(
    [
      z.strictObject({ oldText: z.string(), newText: z.string(), replaceAll: z.boolean().optional() }),
      z.strictObject({ line: z.number(), newText: z.string(), expectedText: z.string().optional() }),
      z.strictObject({ append: z.string() }),
    ],
    "give {oldText, newText, replaceAll?}, {line, newText, expectedText?} or {append}",
  )
  .meta({ title: "Edit" });

const LineWindow = z
  .object({
    version: z.string(),
    totalLines: z.number(),
    lines: z.array(z.object({ line: z.number(), text: z.string() })),
    next: z.object({ startLine: z.number(), column: z.number() }).optional(),
  })
  .meta({ title: "LineWindow" });

const Stat = WrittenFile.extend({
  contentType: z.string(),
  modifiedAt: z.string(),
  executable: z.literal(true).optional(),
}).meta({ title: "FileInfo" });

export const fileRoutes = [
  workspaceRoute("PUT", "/files/{path}", {
    summary: "Create or replace a file",
    access: "write",
    query: z.object(CONTENT_TYPE),
    accepts: { "*/*": null },
    headers: ["If-Match", "If-None-Match"],
    answers: { 200: WrittenFile },
    handle({ request, workspace, path, query, limits }) {
      const { ifVersion, ifAbsent } = termsIn(request.headers);
      const bound = { maxBytes: limits.uploadBytes, limit: "uploadBytes" };
      return receiveFile(request, workspace, path, { ...query, ...bound, ifVersion, ifAbsent });
    },
  }),
  workspaceRoute("GET", "/files/{path}", {
    summary: "Download a file, or a range of it",
    access: "read",
    query: z.object({ download: z.boolean().optional() }),
    headers: ["Range", "If-Range", "If-Match", "If-None-Match"],
    answers: { 200: "*/*", 206: "*/*", 304: null },
    handle({ request, workspace, path, query }) {
      const etag = request.headers.get("If-Match") ?? "*";
      return serveFile(request, workspace, path, { ...query, version: etag === "*" ? undefined : versionIn(etag) });
    },
  }),
  workspaceRoute("PATCH", "/files/{path}", {
    summary: "Edit a text file: all the edits or none",
    access: "write",
    body: z.strictObject({ edits: z.array(Edit) }),
    bodyLimit: "textBytes",
    headers: ["If-Match"],
    answers: { 200: z.object({ version: z.string(), replacements: z.number() }) },
    async handle({ request, workspace, path, body }) {
      const { ifVersion, ifAbsent } = termsIn(request.headers);
      if (ifAbsent) throw new HaversackError("invalid_request", "An edit takes If-Match, not If-None-Match.");
      return versioned(await workspace.edit(path, body.edits, { ifVersion }));
    },
  }),
  workspaceRoute("DELETE", "/files/{path}", {
    summary: "Delete a file",
    access: "write",
    headers: ["If-Match"],
    answers: { 204: null },
    async handle({ request, workspace, path }) {
      const { ifVersion, ifAbsent } = termsIn(request.headers);
      if (ifAbsent) throw new HaversackError("invalid_request", "A delete takes If-Match, not If-None-Match.");
      return (await workspace.delete(path, { ifVersion })) ? noContent() : missing(`file "${path}"`);
    },
  }),
  workspaceRoute("GET", "/stat/{path}", {
    summary: "Describe a file",
    access: "read",
    answers: { 200: Stat },
    handle: async ({ workspace, path }) => versioned((await workspace.stat(path)) ?? missing(`file "${path}"`)),
  }),
  workspaceRoute("PATCH", "/stat/{path}", {
    summary: "Set or clear a file's executable bit",
    access: "write",
    body: z.strictObject({ executable: z.boolean() }),
    answers: { 204: null },
    handle: ({ workspace, path, body }) => workspace.setExecutable(path, body.executable).then(noContent),
  }),
  workspaceRoute("GET", "/lines/{path}", {
    summary: "Read a window of a text file's lines",
    access: "read",
    query: z
      .object({ startLine: z.number(), endLine: z.number(), column: z.number(), maxCharacters: z.number() })
      .partial(),
    answers: { 200: LineWindow },
    handle: async ({ workspace, path, query }) =>
      json((await workspace.readLines(path, query)) ?? missing(`file "${path}"`)),
  }),
].flat();
