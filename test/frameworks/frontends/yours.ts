// What the examples in docs/ leave to the reader. It has no Node imports, so that it also runs in a Worker.
import { AbstractAgent } from "@ag-ui/client";
import { from } from "rxjs";
import { createStore, memoryBucket } from "../../../src/index.ts";
import { createScript } from "./script.ts";

export const { model } = createScript();
export const store = createStore({ bucket: memoryBucket() });
export const signIn = async (request) => ({ tenant: "acme", user: request.headers.get("X-User") });
export const agentUrl = globalThis.process?.env.AGENT_URL;

export const answerTo = ({ threadId, runId, messages }) => [
  { type: "RUN_STARTED", threadId, runId },
  { type: "TEXT_MESSAGE_CHUNK", messageId: runId, delta: `Answer 1 to ${messages.at(-1).content}.` },
  { type: "RUN_FINISHED", threadId, runId },
];

export const agent = new (class extends AbstractAgent {
  run(input) {
    return from(answerTo(input));
  }
})();
