export type { Owner } from "../runs/http.ts";
export type { Agent } from "./record.ts";
export { createThreads, type Threads, type ThreadsOptions } from "./threads.ts";
