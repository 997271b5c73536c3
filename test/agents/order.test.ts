import { run } from "@openai/agents-core";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { counted } from "../../src/bucket/wrappers/counted.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { bashTool } from "../../src/shell/tool.ts";
import { meter } from "../support/meter.ts";
import { service } from "../support/service.ts";
import { slow } from "../support/slow.ts";
import { desk } from "./desk.ts";
import { agentOn } from "./obedient-model.ts";
import { ADAPTERS, backwards, IDS, openAiModelCalling, outputsOf, sdkAgent } from "./steps.ts";
import { localStore, STORES } from "./stores.ts";

const file_name = "a.md";
const LETTERS = "a\nb\nc\nd\ne\nf\ng\nh\n";
const write = (content, name = file_name) => ["file_access_write", { file_name: name, content, overwrite: true }];
const read = (name = file_name) => ["file_access_read", { file_name: name }];
const replace = (old_string, new_string, more = {}) => [
  "file_access_replace",
  { file_name, old_string, new_string, ...more },
];
const line = (line_number, new_line) => [
  "file_access_replace_lines",
  { file_name, edits: [{ line_number, new_line }] },
];
const FOUR_LINES = [line(8, "H"), line(6, "F"), line(4, "D"), line(1, "A\nA2")];

describe.each(STORES)("the calls of one step %s", (_, storeOn) => {
  describe.each(ADAPTERS)("made %s", (_, step) => {
    async function stepOn(content, calls) {
      const { bucket, tally, reset } = counted(memoryBucket());
      const { harness, files, stored } = desk(storeOn(slow(bucket, { latency: 2 })), {}, { extraTools: [bashTool()] });
      await files.write(file_name, content);
      reset();
      const results = await step(harness, calls, IDS);
      return { results, puts: tally.byKind.put, text: await stored(file_name) };
    }

    it("edit the lines that they would one by one", async () => {
      expect((await stepOn(LETTERS, FOUR_LINES)).text).toBe("A\nA2\nb\nc\nD\ne\nF\ng\nH\n");
      expect((await stepOn("a\nb\n", [line(1, "0\na"), line(2, "A")])).text).toBe("0\nA\nb\n");
    });

    it("see what earlier ones did, and nothing of later ones", async () => {
      const { results } = await stepOn("old", [
        read(),
        ["file_access_delete", { file_name }],
        ["file_access_ls", {}],
        write("one"),
        replace("one", "two"),
        ["bash", { command: "cat a.md; echo three > a.md" }],
        read("~/a.md"),
      ]);
      const changed = ["Wrote a.md (3 bytes).", "Replaced 1 in a.md."];
      expect(results).toEqual(["old", "Deleted a.md.", "The directory is empty.", ...changed, "two", "three\n"]);
    });

    it("store eight edits of a file by one or two PUTs, and answer each by itself", async () => {
      const { results, puts, text } = await stepOn(LETTERS, [
        replace("a", "x"),
        line(2, "x"),
        replace("nowhere", "?"),
        replace("x", "y", { replace_all: true }),
        line(3, ""),
        line(3, "D"),
        replace("g", "G"),
        replace("h", "H"),
      ]);
      expect(text).toBe("y\ny\nD\ne\nf\nG\nH\n");
      expect(results.slice(2, 4)).toEqual([expect.stringContaining("no_match"), "Replaced 2 in a.md."]);
      expect(puts).toBeLessThanOrEqual(2);
    });
  });

  it("end as they do one by one, whatever they are", () => {
    const name = fc.constantFrom("a", "d", "d/a", "d/b c", "d/b\u00a0c");
    const word = fc.constantFrom("x", "y", "x\ny");
    const named = (tool, fields = {}) =>
      fc.tuple(fc.constant(`file_access_${tool}`), fc.record({ file_name: name, ...fields }));
    const edits = fc.tuple(fc.record({ line_number: fc.integer({ min: 1, max: 3 }), new_line: word }));
    const call = fc.oneof(
      named("write", { content: word, overwrite: fc.boolean() }),
      named("replace", { old_string: word, new_string: word, replace_all: fc.boolean() }),
      named("replace_lines", { edits }),
      named("read"),
      named("delete"),
      fc.constantFrom(["file_access_ls", { directory: "d" }], ["file_access_grep", { regex_pattern: "x" }]),
    );
    const property = fc.asyncProperty(
      fc.array(call, { minLength: 12, maxLength: 24 }),
      fc.infiniteStream(fc.nat(3)),
      async (calls, delays) => {
        const together = desk(storeOn(slow(memoryBucket(), { latency: () => delays.next().value })));
        const results = await Promise.all(calls.map(([tool, input]) => together.call(tool, input)));
        const alone = desk(localStore());
        for (const [index, [tool, input]] of calls.entries()) {
          expect(results[index].text).toBe((await alone.call(tool, input)).text);
        }
      },
    );
    return fc.assert(property, { seed: 16, numRuns: 20 });
  }, 60_000);

  it("refuse a line edit, and repeat a text edit, when another replica gets between their read and write", async () => {
    const bucket = memoryBucket();
    const other = localStore(bucket).user(IDS).session("s1").files;
    let interferes = false;
    const raced = intercept(bucket, async (call, send) => {
      if (interferes && call.method === "put" && call.keys[0].endsWith(file_name)) {
        interferes = false;
        await other.write(file_name, `0\n${LETTERS}`);
      }
      return send();
    });
    for (const calls of [[line(1, "A")], [line(1, "A"), replace("h", "H")]]) {
      await other.write(file_name, LETTERS);
      interferes = true;
      const { call, stored } = desk(storeOn(raced));
      const [first] = await Promise.all(calls.map(([tool, input]) => call(tool, input)));
      expect(first.text).toMatch(/precondition_failed.*lines may have moved.*Read it again/);
      expect(await stored(file_name)).toBe(`0\n${calls.length > 1 ? LETTERS.replace("h", "H") : LETTERS}`);
    }
  });

  it("edit a file that is too large to hold one by one, in order", async () => {
    const { ok, files, stored } = desk(storeOn());
    await files.write(file_name, `0\n${"-".repeat(5 << 20)}`);
    await Promise.all([replace("0", "1"), line(1, "2"), replace("2", "3")].map(([tool, input]) => ok(tool, input)));
    expect((await stored(file_name)).slice(0, 3)).toBe("3\n-");
  });
});

it("calls that cannot affect each other share their round trips", async () => {
  const { bucket, measure } = meter(memoryBucket(), 100);
  const { ok, files } = desk(localStore(bucket));
  await files.writeMany([..."abc"].map((path) => ({ path, content: "x" })));
  const trips = async (calls) =>
    (await measure(() => Promise.all(calls.map(([tool, input]) => ok(tool, input))))).roundTrips;
  expect(await trips([read("a"), read("a"), read("b"), ["file_access_ls", {}]])).toBe(1);
  const note = ["file_memory_write", { file_name: "a", content: "" }];
  expect(await trips([write("1", "d"), write("2", "e"), read("a"), note])).toBe(2);
});

it("a call that is stopped while it waits does nothing", async () => {
  const { harness, run, ok, stored } = desk(localStore());
  const stop = new AbortController();
  const first = ok(...write("first"));
  const second = harness.tools[0].call(run, write("second")[1], { signal: stop.signal });
  stop.abort(new Error("Stopped."));
  await expect(second).rejects.toThrow("Stopped.");
  await first;
  expect(await stored(file_name)).toBe("first");
});

describe("with approvals", () => {
  const options = { approval: { write: true } };

  it("the AI SDK runs the approved calls in order, and a read says that it went ahead of them", async () => {
    const { harness, stored } = desk(localStore(), {}, options);
    const agent = sdkAgent(harness, [write("1"), replace("1", "2"), replace("2", "3"), read()], {
      onToolExecutionStart: backwards,
    });
    const asked = await agent.generate({ prompt: "Go.", options: IDS });
    expect(asked.toolResults[0].output).toMatch(/^\[An earlier call.*approval\.\]\nError \(not_found\)/);
    const content = asked.content
      .filter(({ type }) => type === "tool-approval-request")
      .map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved: true }));
    const messages = [{ role: "user", content: "Go." }, ...asked.response.messages, { role: "tool", content }];
    await agent.generate({ messages, options: IDS });
    expect(await stored(file_name)).toBe("3");
  });

  it("OpenAI Agents runs them in order, whichever was approved first", async () => {
    const { harness, stored } = desk(localStore(), {}, options);
    const agent = agentOn(harness, openAiModelCalling([write("1"), replace("1", "2"), replace("2", "3")]));
    const { state } = await run(agent, "Go.", { context: IDS });
    for (const call of state.getInterruptions().toReversed()) state.approve(call);
    await run(agent, state);
    expect(await stored(file_name)).toBe("3");
  });

  it("OpenAI Agents lets no write that is always approved pass a read", async () => {
    const { harness } = desk(localStore(), {}, options);
    const calls = [read(), write("2"), read()];
    const later = openAiModelCalling(calls);
    const first = openAiModelCalling([write("1")]);
    let asked = 0;
    const agent = agentOn(harness, {
      async getResponse(request) {
        const response = await (asked++ ? later : first).getResponse(request);
        return {
          ...response,
          output: response.output.map((item) => (asked === 1 ? { ...item, callId: "c-1" } : item)),
        };
      },
    });
    const { state } = await run(agent, "Go.", { context: IDS });
    state.approve(state.getInterruptions()[0], { alwaysApprove: true });
    expect(outputsOf(await run(agent, state)).slice(1)).toEqual(["1", "Wrote a.md (1 bytes).", "2"]);
  });
});

describe("over MCP", () => {
  async function callOn({ ask }, [name, input]) {
    const json = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } };
    const headers = { Accept: "application/json, text/event-stream" };
    return (await ask("POST", "/v1/sessions/s1/mcp", { headers, json })).text();
  }

  it("a line edit that arrives during another write is refused, and a text edit lands", async () => {
    const [arrived, held] = [Promise.withResolvers(), Promise.withResolvers()];
    const bucket = memoryBucket();
    const { files, stored } = desk(localStore(bucket));
    await files.write(file_name, LETTERS);
    const replica = service({
      store: intercept(bucket, async (call, send) => {
        if (call.method !== "put" || !call.keys[0].endsWith(file_name)) return send();
        arrived.resolve();
        return held.promise.then(send);
      }),
    });
    const first = callOn(replica, line(1, "A\nA2"));
    await arrived.promise;
    const text = callOn(replica, replace("f", "F"));
    expect(await callOn(replica, line(8, "H"))).toContain("lines may have moved");
    held.resolve();
    await Promise.all([first, text]);
    expect(await callOn(replica, line(9, "H"))).toContain("Edited");
    expect(await stored(file_name)).toBe("A\nA2\nb\nc\nd\ne\nF\ng\nH\n");
  });
});
