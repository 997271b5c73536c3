import { run } from "@openai/agents-core";
import { describe, expect, it } from "vitest";
import { createChat } from "../../src/agents/ai-sdk/index.ts";
import { agentSession } from "../../src/agents/openai-agents/index.ts";
import { desk } from "./desk.ts";
import { PDF, PNG } from "./media.ts";
import { agentOn } from "./obedient-model.ts";
import { IDS, modelCalling, openAiModelCalling, sdkAgent } from "./steps.ts";
import { localStore, STORES } from "./stores.ts";

const [png, pdf] = [PNG, PDF].map((bytes) => bytes.toString("base64"));
const CALLS = ["a.png", "b.pdf", "none.png"].map((file_name) => ["file_access_view", { file_name }]);

async function withMedia(store) {
  const made = desk(store);
  await Promise.all([made.files.write("a.png", PNG), made.files.write("b.pdf", PDF)]);
  const log = async () => (await made.run.session().history().raw.read()).entries.join("\n");
  return { ...made, log };
}

describe.each(STORES)("the view tool %s", (_, storeOn) => {
  it("goes by a file's content and not its name", async () => {
    const { files, call, fails } = desk(storeOn());
    await Promise.all([files.write("a.jpg", PNG), files.write("b.png", "<html>")]);
    const { media } = await call("file_access_view", { file_name: "a.jpg" });
    expect(media).toEqual({ path: "a.jpg", mediaType: "image/png", base64: png });
    expect(await fails("file_access_view", { file_name: "b.png" })).toContain("is no PNG");
  });

  it.each([
    [PNG, 3_750_000],
    [PDF, 8 << 20],
  ])("takes a file up to its limit", async (start, max) => {
    const { files, ok, fails } = desk(storeOn());
    await Promise.all([
      files.write("fits", Buffer.concat([start], max)),
      files.write("over", Buffer.concat([start], max + 1)),
    ]);
    await ok("file_access_view", { file_name: "fits" });
    expect(await fails("file_access_view", { file_name: "over" })).toMatch(new RegExp(`limit_exceeded.*${max}`));
  });
});

it("an AI SDK model gets file parts in the turn that asks, and the thread holds none", async () => {
  const { harness, log } = await withMedia(localStore());
  const model = modelCalling(CALLS);
  const chat = createChat({ harness, agent: sdkAgent(harness, [], { model }) });
  async function say(id) {
    const body = JSON.stringify({
      id: "s1",
      messages: [{ id, role: "user", parts: [{ type: "text", text: "Look." }] }],
    });
    const request = new Request("http://localhost/", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body,
    });
    await (await chat.respond(request, IDS)).text();
  }
  const outputsIn = (call) =>
    model.doStreamCalls[call].prompt.find(({ role }) => role === "tool").content.map(({ output }) => output);
  await say("m1");
  expect(outputsIn(1)).toMatchObject([
    { type: "content", value: [{ type: "text" }, { type: "file", mediaType: "image/png", data: { data: png } }] },
    { type: "content", value: [{ type: "text" }, { type: "file", mediaType: "application/pdf", data: { data: pdf } }] },
    { type: "text", value: expect.stringMatching(/not_found.*right name\.$/) },
  ]);
  expect(await log()).toContain("a.png (image/png");
  expect(await log()).not.toContain(png);
  await say("m2");
  expect(outputsIn(2)[0]).toEqual({ type: "text", value: expect.stringContaining("View it again") });
});

it("an OpenAI Agents model gets image and file parts, and the session holds none", async () => {
  const { harness, log } = await withMedia(localStore());
  const model = openAiModelCalling(CALLS);
  await run(agentOn(harness, model), "Look.", { context: IDS, session: agentSession(harness, IDS) });
  const results = model.calls[1].request.input.filter(({ type }) => type === "function_call_result");
  expect(results.slice(0, 2).map(({ output }) => output[1])).toMatchObject([
    { type: "input_image", image: `data:image/png;base64,${png}` },
    { type: "input_file", file: `data:application/pdf;base64,${pdf}`, filename: "b.pdf" },
  ]);
  expect(await log()).toMatch(/a\.png \(image\/png.*View it again/);
  expect(await log()).not.toContain(png);
});
