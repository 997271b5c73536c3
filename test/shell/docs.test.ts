import { expect, test } from "vitest";
import { examplesIn, runExample } from "../support/examples.ts";

test("the examples in docs/shell.md run", async () => {
  const before = `import { createStore, memoryBucket } from "haversack";
    const user = createStore({ bucket: memoryBucket() }).user({ tenant: "t", user: "u" });
    await user.workspace("tenant", "handbook").write("refunds.md", "Refunds take a week.");`;
  const after = 'console.log((await files.list("", { recursive: true })).entries.map(({ name }) => name).join());';
  const { printed } = await runExample([before, ...(await examplesIn("docs/shell.md")), after].join("\n"));
  expect(printed).toBe("7\n\n/mnt/handbook/refunds.md\n\nsales.csv,sorted.csv,total.txt");
});
