export { agentSession } from "./session.ts";
export { agentInstructions, agentTools } from "./tools.ts";
