// The types that every chat adapter's entry point exports.

export type { AttachmentOptions } from "../attachments/options.ts";
export type { DrainOptions } from "./context.ts";
export type { ThreadControls, ThreadStatus } from "./controls.ts";
export type { Owner } from "./http.ts";
export type { PageQuery } from "./long/pages.ts";
export type { Compaction, RunsOptions, TurnEnd, TurnPermission, TurnStart } from "./options.ts";
export type { Outcome, TokenUsage } from "./protocol.ts";
export type { Rewound } from "./thread/rewind.ts";
export type { FilesLeft } from "./thread/values.ts";
