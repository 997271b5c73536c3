export { type MessageView, type Role, type ToolCall, type ToolCallResult, viewOf } from "../wire/messages.ts";
export type { AttachmentOptions } from "./attachments/options.ts";
export { createHarness, type Harness, type HarnessOptions } from "./harness.ts";
export {
  createHistoryProvider,
  type HistoryProvider,
  type HistoryProviderOptions,
  type Turn,
} from "./history-provider.ts";
export type { CallOptions, Reach } from "./order.ts";
export type { Run, RunIds } from "./run.ts";
export type { Media, Tool, ToolContext, ToolResult } from "./tools/tool.ts";
export type { ToolGroup, ToolName } from "./toolset.ts";
export { readWindow, windowOf } from "./window.ts";
