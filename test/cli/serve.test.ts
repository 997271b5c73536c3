import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { request } from "node:http";
import { setTimeout } from "node:timers/promises";
import { decodeJwt } from "jose";
import { describe, expect, test } from "vitest";
import { listen } from "../../src/cli/node-server.ts";
import { createClient } from "../../src/client/index.ts";
import { SECRET } from "../support/worker.ts";
import { jsonLines, PATIENTLY, useFolder } from "./run.ts";

const PAST = { expiresAt: "2020-01-01T00:00:00Z" };

describe("with no settings", () => {
  const { serve, run, at } = useFolder();

  test("it keeps its secret and data through a kill, refuses a second server, and needs none for commands", async () => {
    const first = await serve();
    expect(first.stdout()).toContain(`${first.url}/console#token=${first.token}`);
    expect((await fetch(`${first.url}/console`)).status).toBe(200);
    for (const file of ["secret", "server.json"]) expect(statSync(at(`.haversack/${file}`)).mode & 0o077).toBe(0);
    await createClient(first).session("kept").history().append(["before"]);
    expect(await run("serve --port 0")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("in use by process"),
    });
    await first.stop("SIGKILL");

    expect((await run("history kept")).stdout).toBe('"before"\n');
    expect(await run("history kept -f")).toMatchObject({ code: 2, stderr: expect.stringContaining("running service") });
    const second = await serve();
    const user = createClient({ url: second.url, token: first.token });
    expect((await user.session("kept").history().read()).entries).toEqual(["before"]);
    await second.stop();
  });

  test("sweep and doctor work through the server, for nobody but the folder's owner", async () => {
    const server = await serve(["--sweep-every", "0"]);
    const session = createClient(server).session("old");
    await session.update(PAST);
    const admin = (await run("token --scope read,write,admin")).stdout.trim();
    const headers = { Authorization: `Bearer ${admin}` };
    expect((await fetch(`${server.url}/upkeep/sweep`, { method: "POST", headers, body: "{}" })).status).toBe(401);
    expect((await run("sweep --dry-run --json")).json()).toMatchObject([{ dryRun: true, expiredSessions: 1 }]);
    expect((await run("sweep")).stdout).toContain("expired sessions: 1");
    expect((await run("sweep --json")).json()).toMatchObject([{ expiredSessions: 0 }]);
    expect(await run("doctor")).toMatchObject({ code: 0, stdout: expect.stringContaining("is safe to use") });
    await server.stop();
  });

  test("shards share what is due between them", async () => {
    const server = await serve(["--sweep-every", "0"]);
    const user = createClient(server);
    for (const id of "abcdefgh") await user.session(id).update({ expiresAt: "2020-01-01" });
    const expired = async (shard: string) =>
      (await run(`sweep --due --json --shard ${shard}`)).json()[0].expiredSessions;
    const [first, second] = [await expired("1/2"), await expired("2/2")];
    expect([first > 0, second > 0, first + second]).toEqual([true, true, 8]);
    expect(await run("sweep --shard 3/2")).toMatchObject({ stderr: expect.stringContaining("Give i/n") });
    await server.stop();
  });

  test("the timer sweeps", async () => {
    const server = await serve(["--sweep-every", "1s"]);
    await createClient(server).session("timed").update(PAST);
    await expect.poll(server.stdout, PATIENTLY).toContain('"expiredSessions":1');
    expect((await server.stop()).code).toBe(0);
  });

  test("SIGTERM lets an upload end, ends a live tail, and logs each request once", async () => {
    const server = await serve();
    const headers = { Authorization: `Bearer ${server.token}` };
    const tail = await fetch(`${server.url}/v1/sessions/s/history/events`, { headers });
    const upload = request(`${server.url}/v1/sessions/s/files/late`, {
      method: "PUT",
      headers: { ...headers, "Content-Length": 4, Expect: "100-continue" },
    });
    await once(upload, "continue");
    upload.write("la");
    const ended = server.stop();
    await expect(tail.text()).rejects.toThrow();
    expect((await once(upload.end("te"), "response"))[0].statusCode).toBe(200);
    const { code, stderr, json } = await ended;
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(
      json()
        .map(({ method }) => method)
        .sort(),
    ).toEqual(["GET", "PUT"]);
    expect((await run("cat s late")).stdout).toBe("late");
  });
});

test("closing waits for deferred work, and for what that work defers", async () => {
  let isDone = false;
  const server = await listen(
    (_, context) => {
      const last = () => setTimeout(50).then(() => (isDone = true));
      context.waitUntil(setTimeout(50).then(() => context.waitUntil(last())));
      return new Response("answered");
    },
    "127.0.0.1",
    0,
  );
  expect(await (await fetch(server.url)).text()).toBe("answered");
  await server.close();
  expect(isDone).toBe(true);
});

describe("with a secret of its own", () => {
  const { serve, run } = useFolder();
  const env = { HAVERSACK_SECRET: SECRET };

  test("token wants to be told whom it is for, and signs what it is told", async () => {
    expect(await run("token", { env })).toMatchObject({ code: 2, stderr: expect.stringContaining("--tenant") });
    const terms = "--tenant t --user u --scope read --session s --grant tenant:a=b=read --expires 2h";
    const claims = decodeJwt((await run(`token ${terms}`, { env })).stdout);
    expect(claims).toMatchObject({ tenant: "t", sub: "u", scope: "read", session: "s" });
    expect(claims.workspaces).toEqual({ "tenant:a=b": "read" });
    expect((Number(claims.exp) - Date.now() / 1000) / 3600).toBeCloseTo(2, 1);
  });

  test("a short secret is refused, and a good one puts no token in the log", async () => {
    const short = await run("serve --port 0", { env: { HAVERSACK_SECRET: "short" } });
    expect(short).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("has only 5 bytes") });
    const server = await serve(["--json"], { env });
    expect((await run("put s - a", { env, input: "x" })).code).toBe(0);
    const { stdout } = await server.stop();
    expect(jsonLines(stdout)[0].url).toBe(server.url);
    expect(stdout).not.toContain("eyJ");
  });
});

describe("in an empty folder", () => {
  const { run, path } = useFolder();

  test.each([
    ["sessions", "haversack serve"],
    ["token --tenant t --user u", "HAVERSACK_SECRET is not set"],
    ["serve --port 70000", "at most 65535"],
    ["serve --host=", "Give an address"],
    ["link s a --expires soon", "such as 90s"],
    ["history s --last 1 --from 2", "cannot be used with"],
    ["token --scope root", "The scopes are"],
    ["ls s --url localhost:1", "Start it with http://"],
    ["lss", "Did you mean ls?"],
  ])("%s says what is wrong and leaves nothing behind", async (command, reason) => {
    expect(await run(command)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(reason) });
    expect(readdirSync(path)).toEqual([]);
  });
});
