import { Agent, run } from "@openai/agents-core";
import { assistantMessage, ScriptedModel } from "@openai/agents-core/testing";
import { describe, expect, it, vi } from "vitest";
import { createHarness, createHistoryProvider } from "../../src/agents/index.ts";
import { agentSession } from "../../src/agents/openai-agents/index.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { STORES } from "../agents/stores.ts";
import { expectError, keysIn } from "../support/sessions.ts";
import { dataUrl, picture } from "./pictures.ts";

const ids = { tenant: "acme", user: "ann", session: "s1" };
const NOTE = expect.stringMatching(/^\[Attachment left out/);
const asking = (...content) => ({ role: "user", content });

describe.each(STORES)("%s", (_, storeOn) => {
  function setUp() {
    const bucket = memoryBucket();
    const harness = createHarness({ store: storeOn(bucket) });
    const stored = async () => JSON.stringify((await harness.open(ids).session().history().read()).entries);
    const contents = async () => (await keysIn(bucket)).filter((key) => key.includes("/s1/attachments/files/"));
    return { bucket, harness, run: harness.open(ids), stored, contents };
  }

  describe("the history provider", () => {
    const base64 = picture().toString("base64");
    const parts = [
      { type: "image", image: base64 },
      { type: "file", data: base64, mediaType: "application/pdf", filename: "a.pdf" },
      { type: "image_url", image_url: { url: dataUrl(picture()) } },
      { type: "image", source: { type: "base64", media_type: "image/png", data: base64 } },
    ];

    it("keeps bytes in the log unless it is asked", async () => {
      const { run, stored } = setUp();
      await createHistoryProvider().save(run, { inputs: [asking(parts[0])] });
      expect(await stored()).toContain(base64);
    });

    it("stores references in each framework's parts, and loads the bytes or a text part", async () => {
      const { run, stored } = setUp();
      const provider = createHistoryProvider({ attachments: true });
      await provider.save(run, { inputs: [asking(...parts, { type: "image", image: Buffer.from(base64, "base64") })] });
      expect((await stored()).length).toBeLessThan(1000);
      expect(await provider.load(run)).toEqual([asking(...parts, parts[0])]);
      expect((await run.session().files.list("attachments")).entries).toHaveLength(5);
      const notes = Array(4).fill({ type: "text", text: NOTE });
      expect(await createHistoryProvider({ attachments: { earlier: 1 } }).load(run)).toEqual([
        asking(...notes, parts[0]),
      ]);
    });

    it("stores a repeated turn once", async () => {
      const { run, contents } = setUp();
      const save = () =>
        createHistoryProvider({ attachments: true }).save(run, { inputs: [asking(parts[0])] }, { idempotencyKey: "k" });
      await save();
      await save();
      expect([(await run.session().history().stat()).count, (await contents()).length]).toEqual([1, 1]);
    });

    it("refuses a large one by name, and stores nothing", async () => {
      const { run, bucket } = setUp();
      const inputs = [asking({ type: "image", image: picture(2000) }), asking(parts[1])];
      const saving = createHistoryProvider({ attachments: { inlineBytes: 2500 } }).save(run, { inputs });
      await expectError(saving, "limit_exceeded", /"a.pdf" has 3000 bytes/);
      expect(await keysIn(bucket)).toEqual([]);
    });
  });

  describe("the OpenAI Agents session", () => {
    const shown = () => ({ type: "message", ...asking({ type: "input_image", image: dataUrl(picture()) }) });

    it("gives the model the newest picture again, and a note for the one before", async () => {
      const { harness, stored } = setUp();
      const model = new ScriptedModel(["One.", "Two.", "Three."].map((text) => [assistantMessage(text)]));
      const asked = vi.spyOn(model, "getResponse");
      const inputs = [shown(), shown()];
      for (const input of [...inputs.map((item) => [item]), "And?"]) {
        const session = agentSession(harness, ids, { attachments: { earlier: 1 } });
        await run(new Agent({ name: "a", model }), input, { context: ids, session });
      }
      expect((await stored()).length).toBeLessThan(1500);
      const { input } = asked.mock.lastCall[0];
      expect([input[0].content, input[2].content]).toEqual([[{ type: "input_text", text: NOTE }], inputs[1].content]);
    });

    it("pops and replaces items by what they were, and clears their attachments", async () => {
      const { harness, contents } = setUp();
      const session = agentSession(harness, ids, { attachments: true });
      const [first, second, third] = [shown(), shown(), shown()];
      await session.addItems([first, second]);
      const transaction = { type: "replace_suffix", expectedSuffix: [second], replacement: [third] };
      for (const _ of [1, 2]) await session.applyHistoryTransaction({ operationId: "op", transaction });
      expect([await session.getItems(), (await contents()).length]).toEqual([[first, third], 2]);
      expect(await session.popItem()).toEqual(third);
      await session.addItems([second]);
      await session.clearSession();
      // What was popped waits for the sweep.
      expect(await contents()).toHaveLength(1);
    });
  });
});
