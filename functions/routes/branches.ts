import * as z from "zod";
import { HEADER, JSONL } from "../../src/wire/headers.ts";
import { joinLines } from "../../src/wire/jsonl.ts";
import { content, json, missing, versioned } from "../http/answers.ts";
import { sessionRoute } from "../route.ts";
import { CONDITIONS, Commit, LOG, RETRY_HEADERS, termsOf } from "./schemas.ts";

const Branch = z.object({
  id: z.string(),
  position: z.number(),
  count: z.number(),
  parent: z.string().optional().describe("Absent if it hangs on the log itself."),
  firstId: z.string().optional(),
  newer: z.boolean().describe("Written later than the entries that now stand in its place."),
  keptAt: z.string(),
});

const READ = { access: "read", query: z.object(LOG) } as const;
const WRITE = { access: "write", query: z.object(LOG), headers: [...CONDITIONS, ...RETRY_HEADERS] } as const;

export const branchRoutes = [
  sessionRoute("GET", "/history/branches", {
    ...READ,
    summary: "List a log's branches",
    answers: { 200: z.object({ branches: z.array(Branch) }) },
    handle: async ({ session, query }) => json({ branches: await session.history(query.log).branches() }),
  }),
  sessionRoute("GET", "/history/branches/{branch}", {
    ...READ,
    summary: "Read a branch's entries",
    answers: { 200: JSONL },
    async handle({ session, query, params: { branch = "" } }) {
      const entries = (await session.history(query.log).raw.readBranch(branch)) ?? missing("such branch");
      return content(200, JSONL, joinLines(entries), { [HEADER.entries]: String(entries.length) });
    },
  }),
  sessionRoute("POST", "/history/branches/{branch}/switch", {
    ...WRITE,
    summary: "Make a branch the log's end, and keep what that displaces",
    answers: { 200: Commit },
    handle: async ({ session, query, request, params: { branch = "" } }) =>
      versioned(await session.history(query.log).switchBranch(branch, termsOf(request))),
  }),
  sessionRoute("DELETE", "/history/branches/{branch}", {
    ...WRITE,
    summary: "Erase a branch, and those that hang on it",
    answers: { 200: z.object({ deleted: z.literal(true) }) },
    async handle({ session, query, request, params: { branch = "" } }) {
      const deleted = await session.history(query.log).eraseBranch(branch, termsOf(request));
      return deleted ? json({ deleted }) : missing("such branch");
    },
  }),
].flat();
