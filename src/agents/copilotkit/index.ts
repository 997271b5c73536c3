export type * from "../runs/public.ts";
export { createRunner, type Runner, type RunnerOptions, type ThreadRequest } from "./runner.ts";
