import { appendFileSync, symlinkSync, utimesSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { transcriptLog } from "../../src/agents/claude-agent-sdk/transcripts.ts";
import { useFolder, useServedFolder } from "./run.ts";

const jsonl = (...entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");

function useImports() {
  const here = useServedFolder();
  async function logsOf(id: string) {
    const session = here.user.session(id);
    const read = async ({ name }) => [name, (await session.history(name).read()).entries];
    return Object.fromEntries(await Promise.all((await session.logs()).logs.map(read)));
  }
  return Object.assign(here, { logsOf });
}

describe("frameworks' folders", () => {
  const here = useImports();
  const { run, write, logsOf } = here;

  test("Agent Framework's file names go to their real ids, and what cannot be imported is named", async () => {
    write({
      "af/~session-dTE6dGhyZWFkLTc.jsonl": jsonl(1),
      "af/~session-R3LDtsOfZS8_.jsonl": jsonl(2),
      [`af/~session-sha256-${"a".repeat(64)}.jsonl`]: jsonl(3),
      "af/packed.msgpack": "\0",
      "af/twice.jsonl": jsonl(4),
      "af/twice.ndjson": jsonl(5),
    });
    const { code, stderr } = await run("import af");
    expect([await logsOf("u1:thread-7"), await logsOf("Größe/?")]).toEqual([{ main: [1] }, { main: [2] }]);
    expect(code).toBe(1);
    for (const told of [/sha256-a+\.jsonl.*--session/, /packed\.msgpack.*MessagePack/, /twice\.ndjson: 2 files/]) {
      expect(stderr).toMatch(told);
    }
    expect((await here.user.sessions()).sessions).toHaveLength(2);
  });

  test("a subfolder in no known layout, or behind a link, is named as left out", async () => {
    write({ "mixed/top.jsonl": jsonl(1), "mixed/old/2024/deep.jsonl": jsonl(2) });
    symlinkSync(here.at("mixed"), here.at("mixed/loop"));
    const { code, stderr } = await run("import mixed");
    expect([code, await logsOf("top"), await logsOf("deep")]).toEqual([0, { main: [1] }, {}]);
    expect(stderr).toMatch(/left out mixed\/loop: .*\n.*left out mixed\/old\/2024: it holds 1 JSONL file /);
  });

  test("AgentScope's tree goes in with its full logs, segments and saved lists", async () => {
    write({
      "as/agents/planner/sessions/t1.jsonl": jsonl("summary"),
      "as/agents/planner/sessions/t1.log.jsonl": jsonl(1, 2),
      "as/.agentscope/transcripts/default/planner/t1/events/0-1-pod.jsonl": jsonl(1, 2),
      "as/.agentscope/transcripts/default/planner/far/events/10-10-b.jsonl": jsonl(10),
      "as/.agentscope/transcripts/default/planner/far/events/9-9-a.jsonl": jsonl(9),
      "as/t2/agents/planner/sessions/t2.jsonl": jsonl("plan"),
      "as/t2/agents/coder/sessions/t2.log.jsonl": jsonl("code"),
      "as/state/__anon__/d2ViOjQy/memory_messages.jsonl": jsonl("memory"),
      "as/state/__anon__/d2ViOjQy/memory_messages.hash": "0",
    });
    for (const _ of [1, 2]) expect(await run("import as")).toMatchObject({ code: 0, stderr: "" });
    expect(await Promise.all(["t1", "far", "t2", "web:42"].map(logsOf))).toEqual([
      { main: ["summary"], full: [1, 2], segments: [1, 2] },
      { main: [9, 10] },
      { "planner/main": ["plan"], "coder/full": ["code"] },
      { memory_messages: ["memory"] },
    ]);
  });

  test("several users' sessions are never given to one", async () => {
    write({
      "team/ann/agents/a/sessions/chat.jsonl": jsonl("Ann's"),
      "team/bob/agents/a/sessions/chat.jsonl": jsonl("Bob's"),
    });
    expect(await run("import team")).toMatchObject({ code: 2, stderr: expect.stringMatching(/ann, bob.*--per-user/) });
    expect((await run("import team --per-user")).code).toBe(0);
    expect((await run("history chat --user ann")).stdout).toBe(jsonl("Ann's"));
    expect((await run("history chat --user bob")).stdout).toBe(jsonl("Bob's"));
    expect(await logsOf("chat")).toEqual({});
  });

  test("Claude Code's projects go to the logs that its session store reads, also when they have grown", async () => {
    const id = "0f8fad5b-d9cb-469f-a165-70867728950e";
    const subagent = `projects/-work-app/${id}/subagents/agent-a1`;
    write({
      [`projects/-work-app/${id}.jsonl`]: jsonl(1),
      [`${subagent}.jsonl`]: jsonl(2),
      [`${subagent}.meta.json`]: '{\n"agentType": "Explore"\n}',
    });
    await run("import projects");
    appendFileSync(here.at(`${subagent}.jsonl`), jsonl(3));
    expect(await run("import projects --log main")).toMatchObject({ code: 0, stderr: "" });
    const log = transcriptLog({ projectKey: "-work-app" });
    expect(await logsOf(id)).toEqual({
      main: [1],
      [log]: [1],
      [`${log}/subagents/agent-a1`]: [{ type: "agent_metadata", agentType: "Explore" }, 2, 3],
    });
  });

  test("DeepSeek Harness's folders name their sessions", async () => {
    write({ "dsh/--work-app--/a~003A1/session.jsonl": jsonl(1), "dsh/_no-cwd/b/session.jsonl.zstd": "(" });
    expect(await run("import dsh")).toMatchObject({ code: 1, stderr: expect.stringMatching(/b\/session.*zstd -d/) });
    expect(await logsOf("a:1")).toEqual({ main: [1] });
  });
});

describe("salvage", () => {
  const here = useImports();
  const { run, write } = here;

  test("is named by the refusal, keeps Python's numbers, reports each line, and can be repeated", async () => {
    const lines = ['{"a":NaN,"b":[-Infinity],"c":"NaN \\" NaN"}', '{"cut', "2", '{"end":"é'];
    write({ "torn.jsonl": Buffer.from(lines.join("\n")).subarray(0, -1) });
    expect(await run("import torn.jsonl")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Line 1.*--salvage/),
    });
    const { code, stdout, stderr } = await run("import torn.jsonl --salvage");
    expect([code, stdout]).toEqual([0, "torn\t2 entries added, 2 lines dropped\n"]);
    expect(stderr).toMatch(/^.*repaired: Line 1 .*\n.*dropped: Line 2 .*\n.*dropped: Line 4 .*\n$/);
    const [again] = (await run("import torn.jsonl --salvage --json")).json();
    expect(again).toMatchObject({ added: 0, salvaged: [{ line: 1 }, { line: 2, action: "dropped" }, { line: 4 }] });
    const mended = '{"a":{  "$float":"NaN"},"b":[{  "$float":"-Infinity"}],"c":"NaN \\" NaN"}';
    expect((await run("history torn")).stdout).toBe(`${mended}\n2\n`);
  });

  test.each([
    ["array", JSON.stringify(["a", "b"], null, 2), "a JSON array"],
    ["indented", JSON.stringify({ parts: ["a"] }, null, 2), "nothing was salvaged"],
    ["cr", "{}\r{}\r", "CR alone"],
    ["utf16", Buffer.from(`\ufeff${jsonl(1, 2)}`, "utf16le"), "not UTF-8"],
  ])("takes no scraps from a file that is not JSONL: %s", async (name, content, cause) => {
    write({ [`${name}.jsonl`]: content });
    expect(await run(`import ${name}.jsonl --salvage`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(cause),
    });
    expect(await here.user.session(name).info()).toBeNull();
  });
});

describe("original times", () => {
  const here = useImports();
  const { run, write } = here;
  const at = (day: number) => new Date(Date.UTC(2024, 0, day)).toISOString();
  const timesOf = async (id: string) => {
    const { createdAt, updatedAt } = await here.user.session(id).info();
    return [createdAt, updatedAt];
  };

  test("come from the entries or else the file, and order the list", async () => {
    await here.user.session("live").history().append([1]);
    write({
      "old/iso.jsonl": jsonl({ type: "summary" }, { timestamp: at(1) }, { timestamp: at(9) }, { type: "title" }),
      "old/seconds.jsonl": jsonl({ timestamp: Date.parse(at(2)) / 1000 }),
      "old/seconds.log.jsonl": jsonl({ timestamp: Date.parse(at(3)) / 1000 }),
      "old/plain.jsonl": jsonl({ type: "session", createdAt: Date.parse(at(4)) }, { time: 3 }),
    });
    utimesSync(here.at("old/plain.jsonl"), new Date(at(5)), new Date(at(5)));
    expect(await run("import old")).toMatchObject({ code: 0, stderr: "" });
    expect(await Promise.all(["iso", "seconds", "plain"].map(timesOf))).toEqual(
      [
        [1, 9],
        [2, 3],
        [4, 5],
      ].map((days) => days.map(at)),
    );
    expect((await here.user.sessions({ limit: 2 })).sessions.map(({ id }) => id)).toEqual(["live", "iso"]);
    expect((await run("sessions --json")).json().map(({ id }) => id)).toEqual(["live", "iso", "plain", "seconds"]);
  });

  test("follow a file that grows, and never hide what the session has done since", async () => {
    write({ "grows.jsonl": jsonl({ timestamp: at(1) }) });
    await run("import grows.jsonl --no-times");
    expect(Date.parse((await timesOf("grows"))[0])).toBeGreaterThan(Date.now() - 120_000);
    await run("import grows.jsonl");
    expect(await timesOf("grows")).toEqual([at(1), at(1)]);
    appendFileSync(here.at("grows.jsonl"), jsonl({ timestamp: at(2) }));
    await run("import grows.jsonl");
    expect(await timesOf("grows")).toEqual([at(1), at(2)]);
    await here.user.session("grows").files.write("new.txt", "Written here");
    const active = await timesOf("grows");
    appendFileSync(here.at("grows.jsonl"), jsonl({ timestamp: at(3) }));
    await run("import grows.jsonl");
    expect(await timesOf("grows")).toEqual(active);
    expect(Date.parse(active[1])).toBeGreaterThan(Date.now() - 120_000);
  });

  const expiring = useFolder();

  test("decide idle expiry", async () => {
    const server = await expiring.serve();
    expiring.write({
      "idle/stale.jsonl": jsonl({ timestamp: at(1) }),
      "idle/fresh.jsonl": jsonl({ timestamp: Date.now() - 3_600_000 }),
    });
    await expiring.run("import idle");
    await server.stop();
    // The sweep spares a session for a moment after its times are set.
    const later = "--import=data:text/javascript,const{now}=Date;Date.now=()=>now()+120000";
    const env = { HAVERSACK_IDLE_SECONDS: "86400", NODE_OPTIONS: later };
    expect((await expiring.run("sweep --json", { env })).json()).toMatchObject([{ expiredSessions: 1 }]);
    expect((await expiring.run("sessions --json")).json()).toMatchObject([{ id: "fresh" }]);
  });
});
