import * as z from "zod";
import { workspaceRoute } from "../route.ts";
import { PAGE, Progress } from "./schemas.ts";

const lines = z.array(z.string()).optional();

const FileMatches = z.object({
  path: z.string(),
  snippet: z.string(),
  matches: z.array(z.object({ line: z.number(), text: z.string(), before: lines, after: lines })),
});

export const searchRoutes = workspaceRoute({
  method: "GET",
  path: "/search",
  summary: "Search text files line by line",
  access: "read",
  query: z.object({
    pattern: z.string().describe("RE2 syntax."),
    literal: z.boolean().optional(),
    caseSensitive: z.boolean().optional(),
    path: z.string().optional().describe("A directory or one file."),
    glob: z.string().optional(),
    context: z.number().optional().describe("Lines on each side of a match."),
    ...PAGE,
  }),
  answers: {
    200: Progress.extend({
      results: z.array(FileMatches),
      skipped: z.array(z.object({ path: z.string(), reason: z.string() })).optional(),
    }),
  },
  handle: async ({ workspace, query }) => Response.json(await workspace.search(query)),
});
