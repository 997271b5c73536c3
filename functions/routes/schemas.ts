import * as z from "zod";
import { HEADER } from "../../src/wire/headers.ts";

/** Spread into a query. The core checks the ranges, so that the library and the service refuse alike. */
export const PAGE = { limit: z.number().optional(), cursor: z.string().optional() };

export const Progress = z.object({ cursor: z.string().optional().describe("Present exactly when there is more.") });

/** The answers of a route that returns `stepped(progress)`. */
export const STEPS = { 202: Progress, 204: null };

export const Link = z.object({ url: z.string(), expiresAt: z.string() });

export const LOG = { log: z.string().optional().describe('"main" by default.') };

export const Match = z.object({ position: z.number(), preview: z.string() });

export const RETRY_HEADERS = ["Idempotency-Key", HEADER.retryAge];
