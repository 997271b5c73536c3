import * as z from "zod";
import { HaversackError } from "../../src/contract/errors.ts";
import { JSONL } from "../../src/wire/headers.ts";
import { json, noContent, versioned } from "../http/answers.ts";
import { readCommand, readEntries } from "../http/entries.ts";
import { sessionRoute } from "../route.ts";
import { CONDITIONS, Commit, LOG, RETRY_HEADERS, Space, termsOf } from "./schemas.ts";

const Entries = z.array(z.unknown());
const entries = Entries.optional();
const tickets = z.array(z.string());

const Splice = z
  .strictObject({
    from: z.number(),
    remove: z.number().optional().describe("To the end by default."),
    entries,
    erase: z.boolean().optional(),
    keep: z.boolean().optional().describe("Keeps the removed entries as a branch."),
  })
  .meta({ title: "Splice" });

const Text = z.string().describe("JSON, as text.");

const ValueWrite = z
  .strictObject({
    value: Text,
    transient: z.boolean().optional(),
    leaseMs: z.number().optional(),
    upTo: z.number().optional(),
  })
  .meta({ title: "ValueWrite" });

const Change = z
  .strictObject({
    ...Splice.partial().shape,
    keepFrom: z.number().optional(),
    keepAs: Text.optional(),
    addBranch: z.strictObject({ position: z.number(), entries: z.array(Text) }).optional(),
    switchTo: z.string().optional(),
    refuseRemoved: z.boolean().optional(),
    space: Space,
    ifValues: z.record(z.string(), z.string()).optional(),
    values: z.record(z.string(), ValueWrite.nullable()).optional(),
    journal: z.strictObject({ clear: z.boolean().optional(), append: z.array(Text).optional() }).optional(),
  })
  .meta({ title: "Change" });

const Merge = z
  .strictObject({
    entries,
    idField: z.string().optional(),
    replace: z.array(z.string()).optional(),
    loadedVersion: z.string().optional(),
    resent: z.number().optional().describe("How many first entries are earlier turns, recognised by what they say."),
  })
  .meta({ title: "Merge" });

const Staged = z.strictObject({ tickets, entries });

const WRITE = { access: "write", query: z.object(LOG) } as const;
const COMMIT = { ...WRITE, headers: [...CONDITIONS, ...RETRY_HEADERS], answers: { 200: Commit } };

/** The routes that change a log. Entries stay text from the body to the bucket. */
export const commitRoutes = [
  sessionRoute("POST", "/history", {
    ...COMMIT,
    summary: "Append entries, all or none",
    accepts: { [JSONL]: null, "application/json": Entries },
    async handle({ session, query, request, limits }) {
      const log = session.history(query.log).raw;
      return versioned(await log.append(await readEntries(request, limits), termsOf(request)));
    },
  }),
  sessionRoute("PATCH", "/history", {
    ...COMMIT,
    summary: "Splice a log: rewind, pop, clear, replace or redact",
    accepts: { "application/json": Splice, [JSONL]: null },
    async handle({ session, query, request, limits }) {
      const { ifVersion, ...retry } = termsOf(request);
      if (ifVersion === undefined) {
        throw new HaversackError(
          "precondition_required",
          "A splice needs the version that it is based on, in If-Match.",
        );
      }
      const splice = await readCommand(request, limits, Splice);
      return versioned(await session.history(query.log).raw.splice({ ...splice, ...retry, ifVersion }));
    },
  }),
  sessionRoute("POST", "/history/commit", {
    ...COMMIT,
    summary: "Change entries, branches and values in one commit",
    accepts: { "application/json": Change, [JSONL]: null },
    answers: { 200: Commit.extend({ valueVersion: z.string() }) },
    async handle({ session, query, request, limits }) {
      const change = await readCommand(request, limits, Change);
      return versioned(await session.history(query.log).raw.commit({ ...change, ...termsOf(request) }));
    },
  }),
  sessionRoute("POST", "/history/merge", {
    ...COMMIT,
    summary: "Append the entries whose ids are new",
    headers: RETRY_HEADERS,
    accepts: { "application/json": Merge, [JSONL]: null },
    async handle({ session, query, request, limits }) {
      const { ifVersion, ...retry } = termsOf(request);
      if (ifVersion !== undefined) {
        throw new HaversackError("invalid_request", "A merge takes no condition; give loadedVersion in the body.");
      }
      const { entries, ...options } = await readCommand(request, limits, Merge);
      return versioned(await session.history(query.log).raw.merge(entries, { ...options, ...retry }));
    },
  }),
  sessionRoute("POST", "/history/parts", {
    ...WRITE,
    summary: "Stage one part of a long import",
    accepts: { [JSONL]: null, "application/json": Entries },
    answers: { 200: z.object({ ticket: z.string() }) },
    async handle({ session, query, request, limits }) {
      return json({ ticket: await session.history(query.log).raw.stage(await readEntries(request, limits)) });
    },
  }),
  sessionRoute("POST", "/history/parts/commit", {
    ...COMMIT,
    summary: "Append the staged parts, and then any entries, in one commit",
    accepts: { "application/json": Staged, [JSONL]: null },
    async handle({ session, query, request, limits }) {
      const { tickets, entries } = await readCommand(request, limits, Staged);
      return versioned(await session.history(query.log).raw.commitStaged(tickets, entries, termsOf(request)));
    },
  }),
  sessionRoute("POST", "/history/parts/discard", {
    ...WRITE,
    summary: "Remove staged parts",
    body: z.strictObject({ tickets }),
    bodyLimit: "appendBytes",
    answers: { 204: null },
    handle: ({ session, query, body }) => session.history(query.log).raw.discardStaged(body.tickets).then(noContent),
  }),
].flat();
