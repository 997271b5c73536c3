// What the library and the client both export.
export type { Attachment, Attachments, AttachOptions, RawAttachments } from "./attachments.ts";
export type { Bytes, Content } from "./bytes.ts";
export type * from "./calls.ts";
export { type ErrorCode, type ErrorFields, HaversackError, hasCode } from "./errors.ts";
export type * from "./files.ts";
export * from "./history.ts";
export type { Limits } from "./limits.ts";
export type * from "./links.ts";
export type * from "./shares.ts";
export type * from "./state.ts";
export type * from "./store.ts";

export type * from "./versions.ts";
