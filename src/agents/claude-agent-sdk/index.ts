export { type ClaudeSessionStore, sessionStore } from "./store.ts";
export type { Fold, Summary } from "./summaries.ts";
export { type TranscriptEntry, type TranscriptKey, transcriptLog } from "./transcripts.ts";
