export { createHarness, type Harness, type HarnessOptions } from "./harness.ts";
export type { Run, RunIds } from "./run.ts";
export type { Tool, ToolResult } from "./tools/tool.ts";
export type { ToolGroup } from "./toolset.ts";
