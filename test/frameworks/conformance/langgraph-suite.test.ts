import { deltaChannelHistoryTests, validate } from "@langchain/langgraph-checkpoint-validation";
import { createHarness } from "../../../src/agents/index.ts";
import { HaversackSaver } from "../../../src/agents/langgraph/index.ts";
import { STORES } from "../../agents/stores.ts";

for (const [name, newStore] of STORES) {
  const initializer = {
    checkpointerName: `HaversackSaver ${name}`,
    createCheckpointer: () => new HaversackSaver(createHarness({ store: newStore(), tenant: "acme", user: "u1" })),
  };
  validate(initializer);
  deltaChannelHistoryTests(initializer);
}
