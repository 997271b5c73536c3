import * as z from "zod";
import { json, stepped } from "../http/answers.ts";
import { workspaceRoute } from "../route.ts";
import { PAGE, Progress, STEPS } from "./schemas.ts";

const FileChange = z
  .object({
    path: z.string(),
    kind: z.enum(["added", "modified", "deleted"]),
    diff: z.string().optional().describe("A unified diff, where both sides are text of up to 1 MiB."),
  })
  .meta({ title: "FileChange" });

const FileVersion = z
  .object({
    version: z.string().describe("Download it with this in If-Match, or link to it."),
    size: z.number(),
    contentType: z.string(),
    label: z.string(),
    replacedAt: z.string(),
  })
  .meta({ title: "FileVersion" });

const STEP = { cursor: z.string().optional().describe("From the step before.") };

const revertRoutes = (["undo", "redo"] as const).map((action) =>
  workspaceRoute("POST", `/labels/{label}/${action}`, {
    summary: action === "undo" ? "Put back what a label changed, in steps" : "Take back a label's last undo, in steps",
    access: "write",
    query: z.object({ force: z.boolean().optional().describe("Also replace what has changed since."), ...STEP }),
    answers: { 200: Progress.extend({ restored: z.array(z.string()), conflicts: z.array(z.string()) }) },
    handle: async ({ workspace, params, query }) =>
      json(await workspace[action](params.label ?? "", { ...query, stepwise: true })),
  }),
);

export const versionRoutes = [
  workspaceRoute("GET", "/labels/{label}/changes", {
    summary: "List what the requests with this `label` in their query changed",
    access: "read",
    query: z.object({ diff: z.boolean().optional().describe("True by default."), ...PAGE }),
    answers: { 200: Progress.extend({ changes: z.array(FileChange) }) },
    handle: async ({ workspace, params, query }) => json(await workspace.changes(params.label ?? "", query)),
  }),
  ...revertRoutes,
  workspaceRoute("DELETE", "/labels/{label}", {
    summary: "Erase the versions that are kept for a label, in steps",
    access: "write",
    query: z.object(STEP),
    answers: STEPS,
    handle: async ({ workspace, params, query }) =>
      stepped(await workspace.eraseVersions(params.label ?? "", { ...query, stepwise: true })),
  }),
  workspaceRoute("GET", "/versions/{path}", {
    summary: "List a file's earlier versions, newest first",
    access: "read",
    query: z.object(PAGE),
    answers: { 200: Progress.extend({ versions: z.array(FileVersion) }) },
    handle: async ({ workspace, path, query }) => json(await workspace.versions(path, query)),
  }),
].flat();
