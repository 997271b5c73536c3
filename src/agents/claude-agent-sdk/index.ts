export { type ClaudeSessionStore, sessionStore } from "./store.ts";
export { transcriptLog } from "./transcripts.ts";
