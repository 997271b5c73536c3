import {
  deleteSession,
  foldSessionSummary,
  forkSession,
  getSessionMessages,
  listSessions,
  renameSession,
} from "@anthropic-ai/claude-agent-sdk";
import { describe, expect, it } from "vitest";
import { sessionStore, transcriptLog } from "../../../src/agents/claude-agent-sdk/index.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { HaversackError } from "../../../src/contract/errors.ts";
import { createStore } from "../../../src/store.ts";
import { localStore, STORES } from "../../agents/stores.ts";
import { meter } from "../../support/meter.ts";

const ALICE = { tenant: "acme", user: "alice" };
const KEY = { projectKey: "-project", sessionId: crypto.randomUUID() };

const storeOn = (store) => sessionStore(store.user(ALICE), foldSessionSummary);

const prompt = (content: string) => ({
  type: "user",
  uuid: crypto.randomUUID(),
  parentUuid: null,
  sessionId: KEY.sessionId,
  message: { role: "user", content },
});
const prompts = (count: number, size = 0) =>
  Array.from({ length: count }, (_, n) => prompt(`Prompt ${n}`.padEnd(size)));
const title = (customTitle: string) => ({ type: "custom-title", customTitle });

describe.each(STORES)("the session store %s", (_, newStore) => {
  const replicas = (bucket = memoryBucket()) => [0, 1].map(() => storeOn(newStore(bucket)));

  it("stores a resent batch once, from any replica, entries without a uuid included", async () => {
    const [first, second] = replicas();
    const batch = [prompt("Hello"), title("Greeting")];
    await Promise.all([first.append(KEY, batch), second.append(KEY, structuredClone(batch))]);
    const next = prompt("Hello");
    await second.append(KEY, [batch[0], next]);
    await first.append(KEY, batch);
    expect(await first.load(KEY)).toEqual([...batch, next]);
  });

  it("keeps the order of calls that were not awaited, and each replica's entries", async () => {
    const stores = replicas();
    const sent = stores.map(() => prompts(10));
    await Promise.all(stores.flatMap((store, n) => sent[n].map((entry) => store.append(KEY, [entry]))));
    const loaded = await stores[0].load(KEY);
    for (const own of sent) expect(loaded.filter((entry) => own.some(({ uuid }) => uuid === entry.uuid))).toEqual(own);
  });

  it("sums up a long transcript as one fold would, also after it was replaced", async () => {
    const store = newStore();
    const claude = storeOn(store);
    const log = store.user(ALICE).session(KEY.sessionId).history(transcriptLog(KEY));
    const summaries = async () => (await claude.listSessionSummaries(KEY.projectKey)).map(({ data }) => data);
    for (const batch of [prompts(70), [title("Old")], prompts(70), [title("New")]]) await claude.append(KEY, batch);
    expect(await summaries()).toEqual([foldSessionSummary(undefined, KEY, await claude.load(KEY)).data]);

    await log.delete();
    await log.append([prompt("Afresh"), ...prompts(200)]);
    expect(await summaries()).toMatchObject([{ firstPrompt: "Afresh" }]);
  });

  it("serves the SDK's own functions for sessions", async () => {
    const [first, second] = replicas().map((sessionStore) => ({ sessionStore, dir: "/project" }));
    await first.sessionStore.append(KEY, [prompt("Plan a trip")]);
    await renameSession(KEY.sessionId, "Oslo", first);
    expect(await listSessions(second)).toMatchObject([{ summary: "Oslo", firstPrompt: "Plan a trip" }]);

    const { sessionId } = await forkSession(KEY.sessionId, second);
    await deleteSession(KEY.sessionId, second);
    expect(await listSessions(first)).toMatchObject([{ sessionId }]);
    expect(await getSessionMessages(sessionId, first)).toMatchObject([{ message: { content: "Plan a trip" } }]);
  });

  it("takes the longest project key with a nested subpath, and refuses an empty subpath", async () => {
    const [store] = replicas();
    const key = { ...KEY, projectKey: "p".repeat(210), subpath: `subagents/workflows/${"é".repeat(60)}/agent-1` };
    await store.append(key, prompts(1));
    expect(await store.listSubkeys(key)).toEqual([key.subpath]);
    await expect(store.delete({ ...key, subpath: "" })).rejects.toMatchObject({ code: "invalid_id" });
  });
});

it("stores a batch without uuids once when the SDK retries it after a lost answer", async () => {
  const session = localStore().user(ALICE).session(KEY.sessionId);
  let answers = 0;
  const history = (name) => ({
    ...session.history(name),
    async merge(...given) {
      const commit = await session.history(name).merge(...given);
      if (answers++ === 0) throw new HaversackError("outcome_unknown", "The answer was lost.");
      return commit;
    },
  });
  const store = sessionStore({ session: () => ({ ...session, history }) }, foldSessionSummary);
  const batch = [title("Once")];
  await expect(store.append(KEY, batch)).rejects.toThrow("lost");
  await store.append(KEY, batch);
  expect(await store.load(KEY)).toEqual(batch);
});

it("leaves no text of a deleted transcript in the bucket, its summary included", async () => {
  const bucket = memoryBucket();
  const store = storeOn(createStore({ bucket, ring: 6 }));
  async function holdsText() {
    const { objects } = await bucket.list({ prefix: "" });
    const texts = await Promise.all(objects.map(async ({ key }) => Buffer.from(await (await bucket.get(key)).bytes())));
    return texts.filter((text) => text.includes("Prompt 0")).length;
  }
  await store.append(KEY, prompts(70));
  expect(await holdsText()).toBe(2);
  await store.delete(KEY);
  expect(await holdsText()).toBe(0);
});

it("appends in one round trip, and loads or sums up 1,000 entries in a few requests", async () => {
  const { bucket, waitUntil, measure } = meter();
  const replica = () => storeOn(createStore({ bucket, waitUntil }));
  const writer = replica();
  const appends = await measure(async () => {
    for (const entry of prompts(1000, 850)) await writer.append(KEY, [entry]);
  });
  expect(appends.roundTrips / 1000).toBeLessThan(1.15);

  const load = await measure(() => replica().load(KEY));
  expect(load.result).toHaveLength(1000);
  expect(load.roundTrips).toBeLessThanOrEqual(3);
  expect(load.requests).toBeLessThanOrEqual(14);
  const listing = await measure(() => replica().listSessionSummaries(KEY.projectKey));
  expect(listing.result).toMatchObject([{ data: { firstPrompt: "Prompt 0" } }]);
  expect(listing.bytesDown).toBeLessThan(load.bytesDown / 5);
});
