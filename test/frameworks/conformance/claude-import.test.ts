import {
  foldSessionSummary,
  getSessionMessages,
  getSubagentMessages,
  listSessions,
} from "@anthropic-ai/claude-agent-sdk";
import { expect, it } from "vitest";
import { sessionStore } from "../../../src/agents/claude-agent-sdk/index.ts";
import { useServedFolder } from "../../cli/run.ts";

const here = useServedFolder();

it("the Claude Agent SDK lists and reads an imported projects folder", async () => {
  const sessionId = crypto.randomUUID();
  const said = (content, more = {}) =>
    JSON.stringify({
      type: "user",
      uuid: crypto.randomUUID(),
      parentUuid: null,
      sessionId,
      message: { role: "user", content },
      ...more,
    });
  const folder = `projects/-work-app/${sessionId}`;
  here.write({
    [`${folder}.jsonl`]: said("Plan a trip"),
    [`${folder}/subagents/agent-a1.jsonl`]: said("Find a hotel", { isSidechain: true, agentId: "a1" }),
    [`${folder}/subagents/agent-a1.meta.json`]: '{"agentType":"Explore"}',
  });
  expect(await here.run("import projects")).toMatchObject({ code: 0, stderr: "" });
  const options = { dir: "/work/app", sessionStore: sessionStore(here.user, foldSessionSummary) };
  expect(await listSessions(options)).toMatchObject([{ sessionId, summary: "Plan a trip" }]);
  expect(await getSessionMessages(sessionId, options)).toMatchObject([{ message: { content: "Plan a trip" } }]);
  expect(await getSubagentMessages(sessionId, "a1", options)).toMatchObject([{ message: { content: "Find a hotel" } }]);
});
