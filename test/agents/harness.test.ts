import { setTimeout } from "node:timers/promises";
import { describe, expect, it, vi } from "vitest";
import { createHarness, createHistoryProvider } from "../../src/agents/index.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { counted } from "../../src/bucket/wrappers/counted.ts";
import { TOOL_NAMES } from "../frameworks/types/tool-names.ts";
import { FORMATS } from "./formats.ts";
import { localStore } from "./stores.ts";

const ann = { tenant: "acme", user: "ann" };
const has = async (run, path) => (await (await run.files()).stat(path)) !== null;
const withCode = (code) => expect.objectContaining({ code });

describe("a run", () => {
  it.each([
    [undefined, "missing_session"],
    [ann, "missing_session"],
    [{ ...ann, session: null }, "missing_session"],
    [{ ...ann, session: "" }, "invalid_id"],
    [{ ...ann, session: "s1", scope: "" }, "invalid_id"],
    [{ ...ann, scope: "notes:trip" }, "invalid_id"],
    [{ tenant: "acme", session: "s1" }, "invalid_id"],
  ])("with the ids %j fails before it touches storage", (ids, code) => {
    const { bucket, tally } = counted(memoryBucket());
    expect(() => createHarness({ store: localStore(bucket) }).open(ids)).toThrow(withCode(code));
    expect(tally.requests).toBe(0);
  });

  it("takes a fixed tenant and user from the harness, and refuses others", () => {
    const harness = createHarness({ store: localStore(), ...ann });
    expect(harness.open({ session: "s1" }).ids).toEqual({ ...ann, session: "s1" });
    expect(() => harness.open({ user: "bob", session: "s1" })).toThrow(withCode("forbidden"));
  });

  it("is found again anywhere inside withSession, and nowhere else", async () => {
    const harness = createHarness({ store: localStore(), ...ann });
    const later = (session, delay) =>
      harness.withSession({ session }, () => setTimeout(delay).then(() => harness.open({})));
    const runs = await Promise.all([later("s1", 5), later("s2", 0)]);
    expect(runs.map((run) => run.ids.session)).toEqual(["s1", "s2"]);
    expect(() => harness.open()).toThrow(withCode("missing_session"));
  });

  it("never completes its ids from the enclosing run", () => {
    const harness = createHarness({ store: localStore() });
    harness.withSession({ ...ann, session: "s1" }, () => {
      expect(() => harness.open({ ...ann, session: undefined })).toThrow(withCode("missing_session"));
      expect(() => harness.open({ session: "s2" })).toThrow(withCode("invalid_id"));
    });
  });

  it("with a scope shares files and notes across sessions, but not history, and not with other users", async () => {
    const harness = createHarness({ store: localStore() });
    const first = harness.open({ ...ann, session: "s1", scope: "trip" });
    await Promise.all([(await first.files()).write("a", ""), first.notes.write("n", "")]);
    await first.session().history().append([1]);
    const second = harness.open({ ...ann, session: "s2", scope: "trip" });
    expect([await has(second, "a"), await has(second, "n")]).toEqual([true, false]);
    expect(await second.notes.stat("n")).not.toBeNull();
    expect((await second.session().history().read()).count).toBe(0);
    expect(await has(harness.open({ ...ann, session: "s1" }), "a")).toBe(false);
    expect(await has(harness.open({ ...ann, user: "bob", scope: "trip" }), "a")).toBe(false);
    expect(() => harness.open({ ...ann, scope: "trip" }).session()).toThrow(withCode("missing_session"));
  });

  it("uses a shared workspace as it is", async () => {
    const store = localStore();
    const files = store.user(ann).workspace("tenant", "handbook");
    expect(
      await createHarness({ store, files })
        .open({ ...ann, session: "s1" })
        .files(),
    ).toBe(files);
  });

  it("calls a factory once", async () => {
    const files = vi.fn(async (run) => run.user.workspace("user", run.ids.session));
    const harness = createHarness({ store: localStore(), ...ann, files });
    const run = harness.open({ session: "s1" });
    await Promise.all([run.files(), run.files(), harness.open({ session: "s2" }).files()]);
    expect(files.mock.calls.map(([run]) => run.ids.session)).toEqual(["s1", "s2"]);
  });
});

describe("the tools on offer", () => {
  it("are those that the type `ToolName` names", () => expect(names({}).sort()).toEqual(TOOL_NAMES.toSorted()));

  const names = (options, keep = (_) => true) =>
    createHarness({ store: localStore(), ...options })
      .tools.filter(keep)
      .map(({ name }) => name);
  const writing = names({}).filter((name) => /write|delete|replace/.test(name));
  const reading = names({}).filter((name) => !writing.includes(name));

  it("change nothing in read-only mode", () => expect(names({ readOnly: true })).toEqual(reading));

  it("are those of the chosen groups", () => expect(names({ tools: ["links"] })).toEqual(["file_download_link"]));

  it("need approval by two separate switches", () => {
    const gated = (approval) => names({ approval }, (tool) => tool.needsApproval);
    expect([gated(undefined), gated({ read: true }), gated({ write: true })]).toEqual([[], reading, writing]);
  });
});

describe("a history provider", () => {
  const open = () => createHarness({ store: localStore() }).open({ ...ann, session: "s1" });
  const turn = { context: { rag: ["r"], clock: ["c"] }, inputs: ["in"], outputs: ["out"] };

  it.each([
    [{}, ["in", "out"]],
    [{ storeInputs: false }, ["out"]],
    [{ storeOutputs: false }, ["in"]],
    [{ storeContext: true }, ["r", "c", "in", "out"]],
    [{ storeContext: ["clock"] }, ["c", "in", "out"]],
    [{ storeInputs: false, storeOutputs: false }, []],
  ])("with %j stores %j", async (options, stored) => {
    const [provider, run] = [createHistoryProvider(options), open()];
    await provider.save(run, turn);
    expect(await provider.load(run)).toEqual(stored);
  });

  it("can record into a log of its own without loading", async () => {
    const [audit, run] = [createHistoryProvider({ log: "audit", loadMessages: false }), open()];
    await audit.save(run, turn);
    expect(await audit.load(run)).toEqual([]);
    expect((await run.session().history("audit").read()).entries).toEqual(["in", "out"]);
  });

  it("loads a window that splits no pair", async () => {
    const [provider, run] = [createHistoryProvider({ last: 2 }), open()];
    await provider.save(run, { outputs: Array(20).fill(FORMATS.Anthropic).flat() });
    expect(await provider.load(run)).toEqual([FORMATS.Anthropic[0], FORMATS.Anthropic.at(-1)]);
  });

  it("looks back for the question of a long turn, but not through the whole log", async () => {
    const [question, call, result] = FORMATS.Anthropic;
    const [provider, run] = [createHistoryProvider({ last: 3 }), open()];
    await provider.save(run, { inputs: [question], outputs: Array(450).fill([call, result]).flat() });
    expect(await provider.load(run)).toEqual([question, call, result]);
    for (let turn = 0; turn < 3; turn++) await provider.save(run, { outputs: Array(450).fill([call, result]).flat() });
    expect(await provider.load(run)).toEqual([call, result]);
  });

  it("stores bytes as base64, and refuses a Blob, which it would lose", async () => {
    const [provider, run] = [createHistoryProvider(), open()];
    const message = (data) => ({ role: "user", content: [{ type: "file", mediaType: "image/png", data }] });
    const bytes = new Uint8Array([0, 255]);
    const forms = [bytes, bytes.buffer, Buffer.from(bytes), new Uint8Array([9, 0, 255, 9]).subarray(1, 3)];
    await provider.save(run, { inputs: forms.map(message) });
    await expect(provider.save(run, { inputs: [message(new Blob([bytes]))] })).rejects.toThrow('"data" is a Blob');
    expect(await provider.load(run)).toEqual(Array(4).fill(message("AP8=")));
  });

  it("fills its window past any number of excluded messages", async () => {
    const run = open();
    const excluded = Array(200).fill({ role: "user", additional_properties: { _excluded: true } });
    await createHistoryProvider().save(run, { inputs: ["a", "b", ...excluded, "c"] });
    expect(await createHistoryProvider({ last: 2, skipExcluded: true }).load(run)).toEqual(["b", "c"]);
    expect(await createHistoryProvider().load(run)).toHaveLength(203);
  });

  it("stores nothing of a turn if its serialiser yields two lines", async () => {
    const codec = { serialize: (message) => JSON.stringify(message, null, 1), parse: JSON.parse };
    const [provider, run] = [createHistoryProvider({ codec }), open()];
    await expect(provider.save(run, { inputs: ["a"], outputs: [{ b: 1 }] })).rejects.toThrow("more than one line");
    expect(await provider.load(run)).toEqual([]);
  });
});
