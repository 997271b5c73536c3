import { setTimeout } from "node:timers/promises";
import { AIMessage } from "@langchain/core/messages";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import { fakeModel } from "@langchain/core/testing";
import { Command } from "@langchain/langgraph";
import { createMiddleware } from "langchain";
import { describe, expect, it, vi } from "vitest";
import { agentBackend } from "../../../src/agents/deepagents/index.ts";
import { createHarness } from "../../../src/agents/index.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { counted } from "../../../src/bucket/wrappers/counted.ts";
import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { createStore } from "../../../src/store.ts";
import { localStore, STORES } from "../../agents/stores.ts";
import { useSite, WAYS } from "../../support/ways.ts";
import { deepAgent, say } from "./deep-agent.ts";
import { ALICE, thread } from "./graphs.ts";

const toolResults = ({ messages }) => messages.filter(({ type }) => type === "tool").map(({ text }) => text);
const textOf = async (files, path) => (await files.read(path))?.text();

describe.each(WAYS)("a deep agent: $name", (way) => {
  const site = useSite(way);

  it("is interrupted on one replica and finishes on another, with its files and state", async () => {
    const options = { interruptOn: { edit_file: true } };
    const before = [
      ["write_file", { file_path: "/trip/plan.md", content: "Day 1: museum\n" }],
      ["edit_file", { file_path: "/trip/plan.md", old_string: "museum", new_string: "fjord" }],
    ];
    const paused = await deepAgent(site.replica(), before, options).invoke(say("Plan a day."), thread());
    expect(paused.__interrupt__).toHaveLength(1);
    const { files } = site.replica().user(ALICE).session("t1");
    expect(await textOf(files, "trip/plan.md")).toBe("Day 1: museum\n");

    const after = [["read_file", { file_path: "/trip/plan.md" }], "Done."];
    const approval = new Command({ resume: { decisions: [{ type: "approve" }] } });
    const finished = await deepAgent(site.replica(), after, options).invoke(approval, thread());
    expect(finished.messages.map(({ type }) => type).join(" ")).toBe("human ai tool ai tool ai tool ai");
    expect(toolResults(finished).at(-1)).toContain("Day 1: fjord");
    expect(await textOf(files, "trip/plan.md")).toBe("Day 1: fjord\n");
  });
});

describe.each(STORES)("the backend %s", (_, newStore) => {
  /** Runs `work` with a backend inside a session that holds these files. */
  async function inSession(contents, work) {
    const harness = createHarness({ store: newStore() });
    await harness.withSession({ ...ALICE, session: "t1" }, async (run) => {
      const { files } = run.session();
      for (const [path, content] of Object.entries(contents)) await files.write(path, content);
      await work(agentBackend(harness), files);
    });
  }

  it("serves two users' threads of one name from one agent, a subagent's files included", async () => {
    const store = newStore();
    const turnOf = (content) => [
      ["task", { description: "Write it down.", subagent_type: "general-purpose" }],
      ["write_file", { file_path: "/who.md", content }],
      "Written.",
      "Done.",
    ];
    const agent = deepAgent(store, [...turnOf("alice"), ...turnOf("bob")]);
    for (const user of ["alice", "bob"]) await agent.invoke(say("Who am I?"), thread("t1", { tenant: "acme", user }));
    for (const user of ["alice", "bob"]) {
      expect(await textOf(store.user({ tenant: "acme", user }).session("t1").files, "who.md")).toBe(user);
    }
  });

  it("answers each of the agent's tools, and tells the model of a failure", async () => {
    const script = [
      ["write_file", { file_path: "/src/a.ts", content: "one\n\nthree\n" }],
      ["ls", { path: "/" }],
      ["glob", { pattern: "**/*.ts" }],
      ["grep", { pattern: "three", output_mode: "content" }],
      ["read_file", { file_path: "/src/a.ts", offset: 2 }],
      ["delete", { file_path: "/src" }],
      ["read_file", { file_path: "/src/a.ts" }],
      "Done.",
    ];
    const results = toolResults(await deepAgent(newStore(), script).invoke(say("Go."), thread()));
    const expected = ["wrote", "/src/", "/src/a.ts", "3: three", "three", "Deleted", "There is no file"];
    expect(results).toEqual(expected.map((text) => expect.stringContaining(text)));
  });

  it("loads memory and skills from the session, and does without them in a new one", async () => {
    const store = newStore();
    const { files } = store.user(ALICE).session("t1");
    await files.write("AGENTS.md", "Prefers trains.");
    await files.write("skills/packing/SKILL.md", "---\nname: packing\ndescription: Packs light.\n---\nRoll it.");
    const agent = deepAgent(store, ["Hello.", "Hello."], { memory: ["/AGENTS.md"], skills: ["/skills/"] });
    for (const id of ["t1", "t2"]) await agent.invoke(say("Hi."), thread(id));
    const [known, fresh] = agent.options.model.calls.map(({ messages }) => messages[0].text);
    for (const text of ["Prefers trains.", "Packs light."])
      expect([known, fresh].map((prompt) => prompt.includes(text))).toEqual([true, false]);
  });

  it("reads in pages, and alike however the lines end", () =>
    inSession({ "a.txt": "a\nb\nc\n", "b.txt": "\ufeffa\r\nb\r\nc", Makefile: "" }, async (backend) => {
      for (const path of ["/a.txt", "/b.txt"]) {
        expect(await backend.read(path, 0, 2)).toMatchObject({ content: "a\nb", endLine: 2, nextOffset: 2 });
        expect(await backend.read(path, 2)).toEqual({
          content: "c",
          mimeType: "text/plain",
          startLine: 3,
          endLine: 3,
          totalLines: 3,
        });
        expect((await backend.read(path, 3)).error).toContain("only 3 lines");
      }
      expect(await backend.read("/Makefile")).toEqual({ content: "", mimeType: "text/plain" });
      expect((await backend.readRaw("/a.txt")).data.content).toBe("a\nb\nc\n");
    }));

  it("takes media in base64 and gives it back as bytes", () =>
    inSession({ "latin.txt": Uint8Array.of(0xe9) }, async (backend) => {
      await backend.write("/dot.png", "data:image/png;base64,AP8=");
      expect(await backend.read("/dot.png")).toMatchObject({ content: Uint8Array.of(0, 255), mimeType: "image/png" });
      expect((await backend.write("/dot.png", "a picture!")).error).toContain("base64");
      expect((await backend.read("/latin.txt")).error).toContain("UTF-8");
      expect((await backend.readRaw("/latin.txt")).data.content).toEqual(Uint8Array.of(0xe9));
    }));

  it("searches for literal text, and says when it stops short", () =>
    inSession({ "a.md": "a.c\nabc\nA.C\na.c", "b.txt": "a.c" }, async (backend) => {
      const [first, second] = [1, 4].map((line) => ({ path: "/a.md", line, text: "a.c" }));
      expect(await backend.grep("a.c", "/", "*.md", 2)).toEqual({ matches: [first, second], truncated: false });
      expect(await backend.grep("a.c", "/a.md", null, 1)).toEqual({ matches: [first], truncated: true });
    }));

  it("lists and searches past the end of a page", () =>
    inSession({}, async (backend) => {
      await backend.uploadFiles(Array.from({ length: 1001 }, (_, n) => [`/${n}.txt`, Uint8Array.of(120)]));
      expect((await backend.ls("/")).files).toHaveLength(1001);
      expect((await backend.grep("x")).matches).toHaveLength(1001);
    }));

  it("returns errors and changes nothing", () =>
    inSession({ "a.md": "x x" }, async (backend, files) => {
      const answers = await Promise.all([
        backend.edit("/a.md", "x", "y"),
        backend.write("/../t2/files/a.md", "y"),
        backend.write("/a.md/b.md", "y"),
        backend.ls("/a.md"),
        backend.ls("/none"),
        backend.delete("/none"),
      ]);
      const causes = [
        "ambiguous_match",
        "invalid_path",
        "not_a_directory",
        "not a directory",
        "not_found",
        "not_found",
      ];
      expect(answers).toEqual(causes.map((cause) => ({ error: expect.stringContaining(cause) })));
      expect(await textOf(files, "a.md")).toBe("x x");
      expect(await backend.edit("/a.md", "x", "y", true)).toEqual({ path: "/a.md", occurrences: 2 });
    }));

  it("fills an empty file when there is no text to replace, and no other", () =>
    inSession({ empty: "", bom: "\ufeff", full: "x" }, async (backend, files) => {
      for (const path of ["/empty", "/bom"]) {
        expect(await backend.edit(path, "", "text")).toEqual({ path, occurrences: 0 });
        expect(await textOf(files, path)).toBe("text");
      }
      expect((await backend.edit("/full", "", "text")).error).toContain("old_string is empty");
      expect((await backend.edit("/none", "", "text")).error).toContain("not_found");
      expect(await textOf(files, "full")).toBe("x");
    }));

  it("takes UTF-16, brackets and a home directory, and names what only looks missing", () => {
    const contents = { "app/[id]/a.txt": Buffer.from("\ufeffone\r\ntwo", "utf16le"), "9.41\u202fAM.txt": "" };
    return inSession(contents, async (backend, files) => {
      const path = "/app/[id]/a.txt";
      expect(await backend.edit(path, "two", "2")).toEqual({ path, occurrences: 1 });
      expect(await backend.read(path)).toMatchObject({ content: "one\n2" });
      expect((await backend.glob("app/[id]/*.txt")).files).toMatchObject([{ path }]);
      expect((await backend.grep("one")).matches).toEqual([{ path, line: 1, text: "one" }]);
      expect((await backend.read("/9.41 AM.txt")).error).toContain('"9.41\\u202fAM.txt"');
      await backend.write("~/notes/a.md", "A");
      expect(await textOf(files, "notes/a.md")).toBe("A");
      await files.write("old.txt", Buffer.from("café", "latin1"));
      expect((await backend.grep("caf")).error).toMatch(/Files that were not.*encoding.*: 1/);
    });
  });

  describe("with several calls in one message", () => {
    async function step(calls, options = {}) {
      const { bucket, tally, reset } = counted(memoryBucket());
      const store = newStore(bucket);
      const { files } = store.user(ALICE).session("t1");
      await files.writeMany(["a.md", "secret/b.md"].map((path) => ({ path, content: "0" })));
      const tool_calls = calls.map(([name, args], index) => ({ id: `c${index}`, name, args }));
      const model = fakeModel()
        .respond(new AIMessage({ content: "", tool_calls }))
        .respond(new AIMessage("Done."));
      reset();
      const result = await deepAgent(store, [], { model, checkpointer: undefined, ...options }).invoke(
        say("Go."),
        thread(),
      );
      return { results: toolResults(result), puts: tally.byKind.put, files };
    }
    const edit = (n) => ["edit_file", { file_path: "/a.md", old_string: `${n}`, new_string: `${n + 1}` }];

    it("stores eight edits by one PUT", async () => {
      const { files, puts } = await step([0, 1, 2, 3, 4, 5, 6, 7].map(edit));
      expect([await textOf(files, "a.md"), puts]).toEqual(["8", 1]);
    });

    const backwards = createMiddleware({
      name: "backwards",
      wrapToolCall: (request, handler) =>
        setTimeout(100 - 20 * request.toolCall.id.slice(1)).then(() => handler(request)),
    });
    const permissions = [{ operations: ["read", "write"], paths: ["/secret/**"], mode: "deny" }];
    it.each([
      ["as it is", {}],
      ["though middleware lets the last go first", { middleware: [backwards] }],
      ["though permissions make a delete look first", { permissions }],
    ])("keeps their order %s", async (_, options) => {
      const read = ["read_file", { file_path: "/a.md" }];
      const calls = [
        read,
        ["delete", { file_path: "/a.md" }],
        ["write_file", { file_path: "/a.md", content: "4" }],
        edit(4),
        read,
      ];
      const { results, files } = await step(calls, options);
      expect(results).toEqual(
        [/\b0$/, /^Deleted/, /wrote/, /replaced 1/, /\b5$/].map((text) => expect.stringMatching(text)),
      );
      expect(await textOf(files, "a.md")).toBe("5");
    });

    it("lets no backslash past a permission", async () => {
      const write = ["write_file", { file_path: "/secret\\b.md", content: "1" }];
      const { results, files } = await step([write], { permissions });
      expect([results[0], await textOf(files, "secret/b.md")]).toEqual([expect.stringContaining("backslash"), "0"]);
    });
  });

  it("transfers each file by itself, and empties the root", () =>
    inSession({ "dir/a.md": "a" }, async (backend) => {
      const content = Uint8Array.of(0, 1);
      const uploaded = await backend.uploadFiles(["/b.bin", "/dir", "/.."].map((path) => [path, content]));
      expect(uploaded.map(({ error }) => error)).toEqual([null, "is_directory", "invalid_path"]);
      expect(await backend.downloadFiles(["/b.bin", "/none"])).toEqual([
        { path: "/b.bin", content, error: null },
        { path: "/none", content: null, error: "file_not_found" },
      ]);
      await backend.delete("/");
      expect(await backend.ls("/")).toEqual({ files: [] });
    }));
});

const inRun = (configurable, work) => AsyncLocalStorageProviderSingleton.runWithConfig({ configurable }, work);

it("fails a call that has no thread or no user", async () => {
  const backend = agentBackend(createHarness({ store: localStore() }));
  await expect(inRun(ALICE, () => backend.ls("/"))).rejects.toMatchObject({ code: "missing_session" });
  await expect(inRun({ thread_id: "t1" }, () => backend.ls("/"))).rejects.toMatchObject({ code: "invalid_id" });
});

it("keeps the files in the user's workspace when the run has a scope", async () => {
  const store = localStore();
  const backend = agentBackend(createHarness({ store }));
  await inRun({ ...thread().configurable, scope: "trips" }, () => backend.write("/a.md", "a"));
  expect(await textOf(store.user(ALICE).workspace("user", "trips"), "a.md")).toBe("a");
});

it("tracks the files under the label in `configurable`, inside withSession too", async () => {
  const harness = createHarness({ store: localStore() });
  const write = (path, configurable) => inRun(configurable, () => agentBackend(harness).write(path, "a"));
  const ids = { ...ALICE, session: "t1" };
  await write("/a.md", { ...thread().configurable, label: "one" });
  await harness.withSession(ids, () => write("/b.md", { thread_id: "t1", label: "one" }));
  await harness.withSession({ ...ids, label: "one" }, () => write("/c.md", { thread_id: "t1" }));
  await write("/untracked.md", thread().configurable);
  expect((await harness.open(ids).session().files.undo("one")).restored.sort()).toEqual(["a.md", "b.md", "c.md"]);
});

it("calls the host's factory of workspaces once inside withSession", async () => {
  const files = vi.fn((run) => run.session().files);
  const harness = createHarness({ store: localStore(), files });
  const list = () => inRun({ thread_id: "t1" }, () => agentBackend(harness).ls("/"));
  await harness.withSession({ ...ALICE, session: "t1" }, () => Promise.all([list(), list()]));
  expect(files).toHaveBeenCalledOnce();
});

it("never takes a file that it cannot read for a missing one", async () => {
  const bucket = intercept(memoryBucket(), () => Promise.reject(new Error("Denied")));
  const backend = agentBackend(createHarness({ store: createStore({ bucket }) }));
  await expect(inRun(thread().configurable, () => backend.downloadFiles(["/a.md"]))).rejects.toThrow("Denied");
});
