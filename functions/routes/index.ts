import * as z from "zod";
import { content, json } from "../http/answers.ts";
import { publicRoute, type Route } from "../route.ts";
import { adminRoutes } from "./admin.ts";
import { attachmentRoutes } from "./attachments.ts";
import { batchRoutes } from "./batches.ts";
import { branchRoutes } from "./branches.ts";
import { commitRoutes } from "./commits.ts";
import { consoleRoutes } from "./console.ts";
import { directoryRoutes } from "./directories.ts";
import { fileRoutes } from "./files.ts";
import { historyRoutes } from "./history.ts";
import { linkRoutes } from "./links.ts";
import { mcpRoutes } from "./mcp.ts";
import { sessionRoutes } from "./sessions.ts";
import { shareRoutes } from "./shares.ts";
import { stateRoutes } from "./state.ts";
import { uploadRoutes } from "./uploads.ts";
import { versionRoutes } from "./versions.ts";
import { visitRoutes } from "./visits.ts";

const health = publicRoute("GET", "/health", {
  summary: "Check that the service is configured and running",
  access: "public",
  answers: { 200: z.object({ ok: z.boolean() }) },
  handle: () => json({ ok: true }),
});

const openApi = publicRoute("GET", "/openapi.json", {
  summary: "Get this document",
  access: "public",
  answers: { 200: "application/json" },
  handle: async ({ base }) =>
    content(200, "application/json", JSON.stringify((await import("../openapi.ts")).openApiOf(ROUTES, base))),
});

export const ROUTES: readonly Route[] = [
  health,
  openApi,
  consoleRoutes,
  sessionRoutes,
  historyRoutes,
  commitRoutes,
  branchRoutes,
  stateRoutes,
  fileRoutes,
  directoryRoutes,
  batchRoutes,
  uploadRoutes,
  attachmentRoutes,
  versionRoutes,
  linkRoutes,
  shareRoutes,
  visitRoutes,
  mcpRoutes,
  adminRoutes,
].flat();
