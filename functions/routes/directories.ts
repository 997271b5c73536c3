import * as z from "zod";
import { parsePath } from "../../src/contract/paths.ts";
import { isUnchanged, json, missing, noContent, notModified, stepped, versioned, zipped } from "../http/answers.ts";
import { workspaceRoute } from "../route.ts";
import { PAGE, Progress, STEPS } from "./schemas.ts";

export const Entry = z
  .object({
    name: z.string(),
    type: z.enum(["file", "directory"]),
    size: z.number().optional(),
    version: z.string().optional(),
    modifiedAt: z.string().optional(),
    executable: z.literal(true).optional().describe("Only in a listing with modes."),
    invalid: z.string().optional().describe("Why this name, which another tool wrote, cannot be addressed."),
  })
  .meta({ title: "DirectoryEntry" });

const lines = z.array(z.string()).optional();

const FileMatches = z
  .object({
    path: z.string(),
    snippet: z.string(),
    matches: z.array(z.object({ line: z.number(), text: z.string(), before: lines, after: lines })),
  })
  .meta({ title: "FileMatches" });

const STEP = { cursor: z.string().optional().describe("From the 202 of the step before.") };

const transferRoutes = (["copy", "move"] as const).map((action) =>
  workspaceRoute("POST", `/${action}`, {
    summary: `${action === "copy" ? "Copy" : "Move"} a file or a directory, in steps`,
    access: "write",
    query: z.object(STEP),
    body: z.strictObject({ from: z.string(), to: z.string(), overwrite: z.boolean().optional() }),
    answers: STEPS,
    handle: async ({ workspace, query, body: { from, to, overwrite } }) =>
      stepped(await workspace[action](from, to, { ...query, overwrite, stepwise: true })),
  }),
);

export const directoryRoutes = [
  workspaceRoute("PUT", "/directories/{path}", {
    summary: "Create a directory and its ancestors",
    access: "write",
    answers: { 204: null },
    handle: ({ workspace, path }) => workspace.createDirectory(path).then(noContent),
  }),
  workspaceRoute("GET", "/directories/{path}", {
    summary: "List a directory",
    access: "read",
    query: z.object({
      recursive: z.boolean().optional(),
      glob: z.string().optional(),
      modes: z.boolean().optional(),
      ...PAGE,
    }),
    headers: ["If-None-Match"],
    answers: { 200: Progress.extend({ entries: z.array(Entry), version: z.string() }), 304: null },
    async handle({ request, workspace, path, query }) {
      const listing = (await workspace.list(path, query)) ?? missing(`directory "${path}"`);
      const response = isUnchanged(request, listing.version) ? notModified(listing.version) : versioned(listing);
      // So a browser that polls sends If-None-Match by itself.
      response.headers.set("Cache-Control", "private, no-cache");
      return response;
    },
  }),
  workspaceRoute("DELETE", "/directories/{path}", {
    summary: "Remove an empty directory, or with recursive a whole one, in steps",
    access: "write",
    query: z.object({ recursive: z.boolean().optional(), ...STEP }),
    answers: STEPS,
    handle: async ({ workspace, path, query }) =>
      stepped(await workspace.removeDirectory(path, { ...query, stepwise: true })),
  }),
  ...transferRoutes,
  workspaceRoute("GET", "/zip/{path}", {
    summary: "Download a directory as a zip archive",
    access: "read",
    answers: { 200: "application/zip" },
    handle: async ({ workspace, path }) =>
      zipped(parsePath(path).split("/").at(-1) || "files", await workspace.zip(path)),
  }),
  workspaceRoute("GET", "/search", {
    summary: "Search text files line by line",
    access: "read",
    query: z.object({
      pattern: z.string().describe("RE2 syntax."),
      literal: z.boolean().optional(),
      caseSensitive: z.boolean().optional(),
      path: z.string().optional().describe("A directory or one file."),
      glob: z.string().optional(),
      globSyntax: z.enum(["default", "fnmatch"]).optional().describe("With fnmatch, * crosses folders, in any case."),
      recursive: z.boolean().optional().describe("True by default."),
      context: z.number().optional().describe("Lines on each side of a match."),
      ...PAGE,
    }),
    answers: {
      200: Progress.extend({
        results: z.array(FileMatches),
        skipped: z.array(z.object({ path: z.string(), reason: z.string() })).optional(),
      }),
    },
    handle: async ({ workspace, query }) => json(await workspace.search(query)),
  }),
].flat();
