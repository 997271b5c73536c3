import { vi } from "vitest";
import { createApp } from "../../../functions/app.ts";
import { uiMessages } from "../../../src/agents/ai-sdk/protocol.ts";
import { createHarness } from "../../../src/agents/index.ts";
import { tellRun, withFollower } from "../../../src/agents/runs/audience.ts";
import { Adapter, RunContext } from "../../../src/agents/runs/context.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { textOfValue, viewOf } from "../../../src/wire/messages.ts";
import { localStore } from "../../agents/stores.ts";
import { listen } from "../../support/serve.ts";
import { SECRET } from "../../support/worker.ts";
import { HOSTS } from "./hosts.ts";
import { createScript } from "./script.ts";
import { TABS } from "./tabs.ts";

export const FRAMEWORKS = Object.keys(HOSTS);

/** What was said, whichever framework's messages these are. */
export const said = (messages) => messages.map((message) => viewOf(message).text).filter(Boolean);

/** Names the thread for the controls of any of the frameworks. */
export const THREAD = { user: "ann", session: "t1", ownerId: "ann", threadId: "t1" };

export const results = (messages) =>
  messages.flatMap((message) => viewOf(message).results.map(({ output }) => textOfValue(output)));

export async function keysHolding(bucket, text) {
  const { objects } = await bucket.list({ prefix: "" });
  const texts = await Promise.all(
    objects.map(async ({ key }) => new Response((await bucket.get(key))?.stream()).text()),
  );
  return objects.filter((_, index) => texts[index].includes(text)).map(({ key }) => key);
}

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 25 });

export const openTab = (framework, url, user = "ann") =>
  TABS[framework]({ url, headers: { "X-User": user }, thread: "t1" });

/** The URL of a Haversack service, for replicas that are processes of their own. */
export async function startService({ onTestFinished }, bucket = memoryBucket()) {
  const { url, stop } = await listen(createApp({ bucket, secret: SECRET, log: () => {} }).fetch);
  onTestFinished(stop);
  return url;
}

/** Two replicas of one framework's host, which share a bucket and nothing else but the script that tests look at. */
export async function createWorld(
  { onTestFinished },
  framework,
  {
    storeOn = localStore,
    bucket = memoryBucket(),
    script = createScript(),
    leaseOfA = undefined,
    options = {},
    harnessOptions = {},
  } = {},
) {
  const errors = [];
  const posts = [];
  let answered = 0;
  async function replica(leaseMs = undefined) {
    const harness = createHarness({ ...harnessOptions, store: storeOn(bucket), tenant: "acme" });
    const { fetch: host, controls } = HOSTS[framework](
      { harness, onError: (error) => errors.push(error), leaseMs, ...options },
      script,
    );
    const { url, stop } = await listen(async (request) => {
      if (request.method === "POST")
        posts.push({ path: new URL(request.url).pathname, body: await request.clone().text() });
      const response = await host(request);
      if (request.method === "POST") answered++;
      return response;
    });
    onTestFinished(stop);
    const open = (user = "ann") => openTab(framework, url, user);
    return {
      url,
      open,
      controls,
      harness,
      async load(user = "ann") {
        const tab = await open(user);
        await tab.loaded;
        return tab;
      },
      post: ({ path, body }) =>
        fetch(url + path, { method: "POST", body, headers: { "X-User": "ann", "Content-Type": "application/json" } }),
    };
  }
  const user = localStore(bucket).user({ tenant: "acme", user: "ann" });
  const session = user.session("t1");
  const run = createHarness({ store: localStore(bucket) }).open({ tenant: "acme", user: "ann", session: "t1" });
  const context = new RunContext(new Adapter(uiMessages, {}), run);
  const state = () => context.log.poll(0);
  const [a, b] = await Promise.all([replica(leaseOfA), replica()]);
  return {
    a,
    b,
    script,
    user,
    session,
    errors,
    posted: () => posts.length,
    answered: () => answered,
    lastPost: () => posts.at(-1),
    stored: async () => (await session.history().read()).entries,
    state,
    context,
    /** Asks for the run's events as a follower does, and waits until they hold this text. */
    async recorded(text) {
      await vi.waitUntil(async () => (await state()).lease, { timeout: 30_000 });
      await tellRun(context, withFollower);
      await vi.waitUntil(async () => JSON.stringify((await state()).journal.events).includes(text), {
        timeout: 30_000,
      });
    },
  };
}
