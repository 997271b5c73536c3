/**
 * React hooks for the page of a chat whose server is `createChatApp`. They hold the state, and leave the look to you.
 *
 * @example
 * const { messages, sendMessage, stop } = useThread({ id: "trip" });
 *
 * @module
 */
export type { MessageMarks, ThreadView } from "../agents/ai-sdk/view.ts";
export type { FilesLeft } from "../agents/runs/thread/values.ts";
export type { Connection } from "./connection.ts";
export type { ThreadActions, ThreadCallbacks, ThreadFacts, Unsent } from "./thread-types.ts";
export { type Thread, type ThreadOptions, useThread } from "./use-thread.ts";
export { type ThreadList, type ThreadListOptions, useThreadList } from "./use-thread-list.ts";
export { type ThreadUploads, type Upload, useUploads } from "./use-uploads.ts";
