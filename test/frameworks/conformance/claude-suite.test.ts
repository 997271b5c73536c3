import { foldSessionSummary } from "@anthropic-ai/claude-agent-sdk";
import { runSessionStoreConformance } from "@anthropic-ai/claude-agent-sdk/testing";
import { describe, test } from "vitest";
import { sessionStore } from "../../../src/agents/claude-agent-sdk/index.ts";
import { useSite, WAYS } from "../../support/ways.ts";

describe.each(WAYS)("the SDK's own suite: $name", (way) => {
  const site = useSite(way);
  const newUser = () => site.replica().user({ tenant: crypto.randomUUID(), user: "u1" });
  runSessionStoreConformance(() => sessionStore(newUser(), foldSessionSummary), { test });
});
