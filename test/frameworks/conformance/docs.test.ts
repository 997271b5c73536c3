import { expect, it } from "vitest";
import { examplesIn, runExample } from "../../support/examples.ts";

const standIns = { "./model.ts": "./scripted-model.ts", "@anthropic-ai/claude-agent-sdk": "./scripted-claude.ts" };

it.each([
  ["langgraph", "3 days in Oslo"],
  ["deepagents", "Day 1: fjord"],
  ["claude-agent-sdk", "Go to Oslo.\nPlan a trip"],
])("the example in docs/%s.md runs", async (page, output) => {
  const [example] = await examplesIn(`docs/${page}.md`);
  const { printed } = await runExample(example, {
    standIns,
    cwd: import.meta.dirname,
    env: { LANGSMITH_TRACING: "false" },
  });
  expect(printed).toBe(output);
});
