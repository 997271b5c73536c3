export { type AgentBackend, agentBackend } from "./backend.ts";
