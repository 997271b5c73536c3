import * as z from "zod";
import { HaversackError } from "../../src/contract/errors.ts";
import { type AppendOptions, EMPTY_VERSION } from "../../src/contract/history.ts";
import { HEADER, termsIn } from "../../src/wire/headers.ts";

/** Spread into a query. The core checks the ranges, so that the library and the service refuse alike. */
export const PAGE = { limit: z.number().optional(), cursor: z.string().optional() };

export const Progress = z
  .object({ cursor: z.string().optional().describe("Present exactly when there is more.") })
  .meta({ title: "Progress" });

/** The answers of a route that returns `stepped(progress)`. */
export const STEPS = { 202: Progress, 204: null };

export const Link = z.object({ url: z.string(), expiresAt: z.string() }).meta({ title: "Link" });

export const LOG = { log: z.string().optional().describe('"main" by default.') };

export const Match = z
  .object({
    position: z.number(),
    id: z.string().optional(),
    role: z.string().optional(),
    preview: z.string(),
    highlights: z.array(z.object({ start: z.number(), end: z.number() })).optional(),
  })
  .meta({ title: "HistoryMatch" });

export const RETRY_HEADERS = ["Idempotency-Key", HEADER.retryAge];

export const WINDOW = { last: z.number().optional(), from: z.number().optional(), limit: z.number().optional() };

export const Space = z.enum(["host", "haversack"]).optional().describe('Whose values; "host" by default.');

export const Commit = z
  .object({
    first: z.number(),
    count: z.number().describe("The log's new length."),
    version: z.string(),
    branch: z.string().optional().describe("The branch that holds what was displaced."),
  })
  .meta({ title: "Commit" });

/** The terms of a write to a log, where `If-None-Match: *` asks for the empty version. */
export function termsOf(request: Request): AppendOptions {
  const { ifAbsent, ...terms } = termsIn(request.headers);
  if (ifAbsent && terms.ifVersion !== undefined)
    throw new HaversackError("invalid_request", "Give If-Match or If-None-Match: both cannot hold.");
  return ifAbsent ? { ...terms, ifVersion: EMPTY_VERSION } : terms;
}

export const CONDITIONS = ["If-Match", "If-None-Match"];

export const Damaged = { damaged: z.array(z.string()).optional().describe("The names of those that cannot be read.") };
