export { createApp } from "./app.ts";
export type { AppOptions, LogLine } from "./options.ts";
export { type Environment, optionsFrom } from "./settings.ts";
export { sweepBuckets } from "./sweep.ts";
