export { type AgentBackend, type Answer, agentBackend, type Transfer, type TransferError } from "./backend.ts";
export type { FileWindow, WholeFile } from "./content.ts";
export type { Entry, Matches } from "./finding.ts";
