export type * from "../runs/public.ts";
export { type Chat, type ChatOptions, createChat, type MessageOf } from "./chat.ts";
export { replayFallback } from "./replay-refused.ts";
export type { ChatTurn, Reply } from "./reply.ts";
export { type AgentSettings, agentSettings, agentTools, type HarnessTools } from "./settings.ts";

export { firstWords, type Titler } from "./title.ts";
export type { MessageMarks, ThreadView } from "./view.ts";
