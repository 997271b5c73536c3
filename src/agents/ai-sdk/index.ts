export type { Owner } from "../runs/http.ts";
export { type Chat, type ChatOptions, type ChatTurn, createChat, type Reply } from "./chat.ts";
export { type AgentSettings, agentSettings, agentTools } from "./settings.ts";
