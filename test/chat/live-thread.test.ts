// The state behind `useThread`, on the real chat of `useChat` and a real server. test/browser has the hooks themselves.
import { setImmediate } from "node:timers/promises";
import { expect, it, onTestFinished, vi } from "vitest";
import { LiveThread } from "../../src/react/live-thread.ts";
import { listen } from "../support/serve.ts";
import { createHost, message, said } from "./host.ts";

const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 10 });

/** `network.through` stands between the page and the server. */
async function openThread(options?, before = async (_host) => {}) {
  const host = createHost(options);
  const network = { requests: [], through: (request, serve) => serve(request) };
  const { url, stop } = await listen((request) => {
    network.requests.push(request.method);
    return network.through(request, host.app.fetch);
  });
  await before(host);
  const live = new LiveThread({ api: `${url}/api`, token: async () => "ann" }, "t1", () => ({}));
  live.open();
  onTestFinished(async () => {
    await live.close();
    await host.chat.drain({ stopAfterMs: 0 });
    await stop();
  });
  await eventually(() => expect(live.facts.isLoaded).toBe(true));
  const shows = (...texts) => eventually(() => expect(said(live.chat.messages)).toEqual(texts));
  return { ...host, live, page: live.chat, network, shows };
}

it("opens a thread in one request, and takes two for a turn", async () => {
  const { page, live, network } = await openThread();
  await page.sendMessage({ text: "save" });
  await eventually(() => expect(live.facts.marks).toEqual([expect.objectContaining({ changedFiles: true })]));
  expect(network.requests).toEqual(["GET", "POST", "GET"]);
});

it("sets aside a message that the host refuses, with the host's words, and sends none of it with the next", async () => {
  const beforeTurn = ({ messages }) =>
    said(messages).at(-1) !== "dear" || new Response("Out of credit.", { status: 402 });
  const { page, live, view, shows } = await openThread({ beforeTurn });
  await page.sendMessage({ text: "dear" });
  expect([page.messages, page.error, live.facts.problem]).toEqual([[], undefined, undefined]);
  await page.sendMessage({ text: "hi" });
  await shows("hi", "Re: hi");
  expect(live.facts.unsent).toMatchObject([{ isEdit: false, error: { message: "Out of credit." } }]);
  expect(said((await view()).messages)).toEqual(["hi", "Re: hi"]);
});

it.each([
  [{ quotaBytes: 0 }, "quota_exceeded"],
  [{ suspended: true }, "tenant_suspended"],
])("under the policy %o, shows the thread, and sets a message aside until that is lifted", async (policy, code) => {
  const { page, live, store, errors, shows } = await openThread();
  await page.sendMessage({ text: "hi" });
  await store.tenant("acme").setPolicy(policy);
  await page.sendMessage(message("u2", "more"));
  await live.refresh();
  await shows("hi", "Re: hi");
  expect([live.facts.unsent[0].error.code, live.facts.problem, errors]).toEqual([code, undefined, []]);
  await store.tenant("acme").setPolicy({ quotaBytes: null, suspended: false });
  await live.actions.resend("u2");
  await shows("hi", "Re: hi", "more", "Re: more");
  expect(live.facts.unsent).toEqual([]);
});

it("keeps the old answer, and says why, if a regeneration is refused", async () => {
  const { page, live, network, shows } = await openThread();
  await page.sendMessage({ text: "hi" });
  network.through = (request, serve) =>
    request.method === "POST"
      ? new Response("<h1>Bad</h1>", { status: 502, headers: { "Content-Type": "text/html" } })
      : serve(request);
  await page.regenerate();
  await shows("hi", "Re: hi");
  await live.refresh();
  expect([live.facts.problem.message, live.facts.unsent]).toEqual(["The server answered with status 502.", []]);
});

it("shows what a failed turn has stored", async () => {
  const { page, live } = await openThread();
  await page.sendMessage({ text: "fail" });
  await eventually(() => expect(page.messages.at(-1).metadata).toEqual({ haversack: { outcome: "failed" } }));
  expect([page.error.message, live.facts.unsent]).toEqual(["The run was interrupted before it finished.", []]);
});

it("stops a run whose message was still on its way", async () => {
  const { page, live, network, chat } = await openThread();
  const [arrived, gate] = [Promise.withResolvers(), Promise.withResolvers()];
  network.through = async (request, serve) => {
    if (request.method === "POST") await Promise.all([arrived.resolve(), gate.promise]);
    return serve(request);
  };
  const sending = page.sendMessage({ text: "wait" });
  await arrived.promise;
  const stopping = live.actions.stop();
  gate.resolve();
  await Promise.all([sending, stopping]);
  expect(await chat.status({ tenant: "acme", user: "ann", session: "t1" })).toEqual({
    running: false,
    outcome: "stopped",
  });
});

it("still delivers a message if the user leaves the thread at once", async () => {
  const { page, live, view } = await openThread();
  const sending = page.sendMessage(message("u1", "hi"));
  // By now the request has been made, and none of it has left.
  await setImmediate();
  expect(await live.close()).toBe(true);
  await sending;
  await eventually(async () => expect(said((await view()).messages)).toEqual(["hi", "Re: hi"]));
});

it("joins the run again if a proxy ends the stream early", async () => {
  const { page, live, network, shows } = await openThread();
  network.through = async (request, serve) => {
    const response = await serve(request);
    if (request.method !== "POST") return response;
    await response.body.cancel();
    return new Response("", response);
  };
  await page.sendMessage({ text: "wait" });
  await shows("wait", "Re: wait");
  expect(page.status).toBe("streaming");
  await live.actions.stop();
});

it("keeps one approval's answer while the other waits, and sends both once", async () => {
  const { page, live, network, payments, shows } = await openThread();
  await page.sendMessage({ text: "pay" });
  const [first, second] = page.messages[1].parts.flatMap(({ approval }) => approval?.id ?? []);
  await page.addToolApprovalResponse({ id: first, approved: true });
  await live.refresh();
  await page.addToolApprovalResponse({ id: second, approved: false });
  await shows("pay", "Re: pay");
  expect([payments.length, network.requests.filter((method) => method === "POST").length]).toEqual([1, 2]);
});

it("learns of what another tab has done", async () => {
  const { live, post, session, shows } = await openThread();
  await post([message("u1", "elsewhere")]);
  await live.refresh();
  await shows("elsewhere", "Re: elsewhere");
  await session.delete();
  await live.refresh();
  await shows();
});

it("keeps the earlier pages that it has loaded through a turn", async () => {
  const lines = Array.from({ length: 120 }, (_, at) => `line ${at}`);
  const { page, live, shows } = await openThread({}, ({ session }) =>
    session.history().append(lines.map((text) => message(text, text))),
  );
  await live.actions.loadEarlier();
  await page.sendMessage({ text: "hi" });
  await live.refresh();
  await shows(...lines.slice(20), "hi", "Re: hi");
  await live.actions.loadEarlier();
  expect([page.messages.length, live.facts.hasEarlier]).toEqual([122, false]);
});

it("says that it cannot read the thread, and recovers by itself", async () => {
  const { live, network, post, shows } = await openThread();
  await post([message("u1", "hi")]);
  network.through = () => new Response(null, { status: 502 });
  void live.refresh();
  await eventually(() => expect(live.facts.problem?.code).toBe("unavailable"));
  network.through = (request, serve) => serve(request);
  await shows("hi", "Re: hi");
  expect(live.facts.problem).toBeUndefined();
});
