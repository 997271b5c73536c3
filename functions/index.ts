/**
 * The HTTP service as a Hono app, for a server of your own.
 *
 * @example
 * ```ts
 * import { memoryBucket } from "haversack";
 * import { createApp } from "haversack/server";
 * import { Hono } from "hono";
 *
 * const host = new Hono();
 * host.route("/storage", createApp({ bucket: memoryBucket(), secret: process.env.HAVERSACK_SECRET }));
 * ```
 *
 * @module
 */
export type { Tally } from "../src/bucket/wrappers/counted.ts";
export { createApp } from "./app.ts";
export type { AppOptions, LogLine } from "./options.ts";
export { type Environment, optionsFrom } from "./settings.ts";
export { sweepBuckets, sweepQueued } from "./sweep.ts";
