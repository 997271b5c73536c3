export type { Owner } from "../runs/http.ts";
export { createThreads, type Threads, type ThreadsOptions } from "./threads.ts";
