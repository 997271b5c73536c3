export type * from "../runs/public.ts";
export type { Agent } from "./record.ts";
export { createThreads, type Threads, type ThreadsOptions } from "./threads.ts";
