import { run } from "@openai/agents-core";
import { describe, expect, it } from "vitest";
import { createHarness, createHistoryProvider } from "../../src/agents/index.ts";
import { agentSession } from "../../src/agents/openai-agents/index.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { agentOn, obedientModel, orders } from "./obedient-model.ts";
import { localStore, STORES } from "./stores.ts";

const ids = { tenant: "acme", user: "ann", session: "s1" };
const note = { file_name: "a.md", content: "A" };

describe.each(STORES)("a session that is deleted in mid-run, %s", (_, storeOn) => {
  async function setUp() {
    const bucket = memoryBucket();
    const user = localStore(bucket).user(ids);
    const session = user.session(ids.session);
    await session.history().append([{ role: "user", content: orders() }]);
    const listed = async () => (await user.sessions()).sessions.map(({ id }) => id);
    return { harness: createHarness({ store: storeOn(bucket) }), session, listed };
  }

  it("is brought back neither by a tool nor by saving the turn, but a new run can use its id", async () => {
    const { harness, session, listed } = await setUp();
    const [history, current] = [createHistoryProvider(), harness.open(ids)];
    await history.load(current);
    await session.delete();
    for (const name of ["file_access_write", "file_memory_write"]) {
      const { error } = await harness.tools.find((tool) => tool.name === name).call(current, note);
      expect(error).toMatchObject({ code: "session_deleted" });
    }
    await expect(history.save(current, { outputs: ["late"] })).rejects.toMatchObject({ code: "session_deleted" });
    expect(await listed()).toEqual([]);
    await history.save(harness.open(ids), { inputs: ["new"] });
    expect((await session.history().read()).entries).toEqual(["new"]);
  });

  it("is not brought back by an OpenAI agent, whose Session serves the next run", async () => {
    const { harness, session, listed } = await setUp();
    const options = { context: ids, session: agentSession(harness, ids) };
    let deleted = null;
    const deleting = obedientModel(() => (deleted ??= session.delete()));
    const turn = run(agentOn(harness, deleting), orders(["file_access_write", note]), options);
    await expect(turn).rejects.toMatchObject({ code: "session_deleted" });
    expect([await listed(), await session.files.stat("a.md")]).toEqual([[], null]);
    await run(agentOn(harness), orders(), options);
    expect((await session.history().read()).count).toBe(2);
  });
});
