export { sync } from "./sync.ts";
export type { SyncChange, SyncOptions, SyncReport, SyncSource } from "./types.ts";
export { type WatchOptions, watch } from "./watch.ts";
