import { describe, expect, test } from "vitest";
import type { FollowEvent } from "../../src/client/index.ts";
import { toText } from "../../src/contract/bytes.ts";
import { piecesOf } from "../../src/wire/streams.ts";
import { service, tokenFor } from "../support/service.ts";

const EVENTS = "/v1/sessions/s/history/events";

/** What a stream sends up to and including `last`. */
async function until(response: Response, last: string): Promise<string> {
  let text = "";
  for await (const piece of piecesOf(response.body ?? "")) {
    text += toText(piece);
    if (text.includes(last)) break;
  }
  return text;
}

async function take<T>(events: AsyncIterable<FollowEvent<T>>, count: number) {
  const seen = [];
  for await (const event of events) if (seen.push(event.type === "entry" ? event.entry : event) === count) break;
  return seen;
}

describe.concurrent("the event stream", () => {
  test("sends entries as they were written, and resumes from Last-Event-ID", async () => {
    const { ask, client } = service();
    await client().session("s").history().raw.append(['{"a":1.0}', '"last"']);
    const all = await until(await ask("GET", `${EVENTS}?after=0`), "last");
    const [, id = ""] = all.match(/id: (.+)\nevent: entry\ndata: \{"position":0,"entry":\{"a":1\.0\}\}\n\n/) ?? [];
    const rest = await until(await ask("GET", `${EVENTS}?after=0`, { headers: { "Last-Event-ID": id } }), "last");
    expect(rest.match(/"position":\d/g)).toEqual(['"position":1']);
  });

  test("is open to a link, which allows nothing else", async () => {
    const { client, fetch } = service();
    const history = client().session("s").history("side");
    const { url } = await history.followLink();
    const response = await fetch(url);
    expect(response.headers.get("Content-Type")).toBe("text/event-stream");
    await history.append(["seen"]);
    expect(await until(response, "seen")).toContain("event: entry");
    expect((await fetch(url, { method: "PUT", body: "1" })).status).toBe(403);
  });

  test("ends cleanly when the token expires", async () => {
    const response = await service().ask("GET", EVENTS, { token: await tokenFor({ expiresIn: 3 }) });
    expect(await response.text()).toBe("retry: 100\nid: 0\nevent: ready\ndata: {}\n\n");
  });

  test("is closed, and logged, when the follower leaves", async ({ expect }) => {
    const { ask, logs } = service();
    await until(await ask("GET", EVENTS), "ready");
    await expect.poll(() => logs).toMatchObject([{ status: 200, route: "/v1/sessions/{id}/history/events" }]);
  });
});

describe.concurrent("the client's iterator", () => {
  test("sees every entry once across streams that end within the free plan's 50 subrequests", async () => {
    const { client, logs, bucket } = service({ subrequests: 50, ring: 6 });
    const writer = service({ store: bucket, ring: 6 }).client().session("s").history<number>();
    const seen: number[] = [];
    await writer.append([0]);
    for await (const event of client().session("s").history<number>().follow({ after: "0" })) {
      if (event.type === "entry") seen.push(event.entry);
      if (logs.length >= 2) break;
      for (let more = 0; more < 3 && seen.length % 3 === 1; more++) await writer.append([seen.length + more]);
    }
    expect(seen).toEqual([...seen.keys()]);
    for (const line of logs) expect(line.bucket?.requests).toBeLessThanOrEqual(50);
  });

  test("that starts from now loses nothing that is appended while it connects again", async () => {
    const { client, fetch: forward } = service();
    const history = client().session("s").history();
    await history.append(["before"]);
    let connections = 0;
    async function fetch(url: string, init: RequestInit) {
      if (++connections === 2) throw new TypeError("fetch failed");
      const response = await forward(url, init);
      if (connections > 1) return response;
      const greeting = await until(response, "ready");
      await history.append(["between", "after"]);
      return new Response(`${greeting}id: torn\nevent: entry\ndata: {"posi`, { headers: response.headers });
    }
    expect(await take(client({}, { fetch }).session("s").history().follow(), 2)).toEqual(["between", "after"]);
  });

  test("goes on with a fresh token, and throws once its only token has expired", async ({ expect }) => {
    const { client, logs } = service();
    const renewed = take(client({ expiresIn: 3 }).session("s").history().follow({ after: "0" }), 1);
    const token = await tokenFor({ expiresIn: 3 });
    await expect(take(client({}, { token }).session("t").history().follow(), 1)).rejects.toMatchObject({
      code: "token_expired",
    });
    await expect.poll(() => logs.filter(({ status }) => status === 200).length).toBeGreaterThanOrEqual(2);
    await client().session("s").history().append(["late"]);
    expect(await renewed).toEqual(["late"]);
  });

  test("throws on a cursor that is not one, and ends quietly on its signal", async () => {
    const history = service().client().session("s").history();
    await expect(take(history.follow({ after: "nonsense" }), 1)).rejects.toMatchObject({ code: "invalid_cursor" });
    expect(await take(history.follow({ signal: AbortSignal.timeout(100) }), 1)).toEqual([]);
  });
});
