import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { type Chat, createChat } from "../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../src/agents/index.ts";
import { asUiMessage, noted, post } from "../contenders/frontends.ts";
import { everyPage, idsOf } from "../contenders/haversack.ts";
import { type Entry, entries, entry, NEEDLE } from "../inputs.ts";
import { waitUntil } from "../rig/deferred.ts";
import type { Scenario } from "../runner.ts";
import { type Handles, job } from "./job.ts";

const FILES_A_TURN = 3;

/** A chat whose every reply writes some files. */
const chatOn = ({ store }: Handles): Chat =>
  createChat({
    harness: createHarness({ store }),
    waitUntil,
    async agent({ run }) {
      const files = await run.files();
      await Promise.all(Array.from({ length: FILES_A_TURN }, (_, n) => files.write(`${n}.md`, run.clock.nonce())));
      return noted();
    },
  });

const threadOf = (length: number) => () => ({ entries: entries(length).map(asUiMessage) });

async function send(handles: Handles, body: object): Promise<string> {
  const response = await chatOn(handles).respond(post({ id: handles.id, ...body }), idsOf(handles.id));
  assert.equal(response.status, 200);
  return response.text();
}

interface Answered {
  question: Entry;
  reply: string;
  written: string | undefined;
}

const firstFile = async ({ session }: Handles): Promise<string | undefined> =>
  (await session.files.read("0.md"))?.text();

async function answered(library: Handles): Promise<Answered> {
  const question = asUiMessage(entry());
  const [, reply = ""] = /"messageId":"(\w+)"/.exec(await send(library, { messages: [question] })) ?? [];
  return { question, reply, written: await firstFile(library) };
}

const again = (handles: Handles, { question }: Answered): Promise<string> =>
  send(handles, { messages: [question], trigger: "regenerate-message" });

export const regenerate = (length: number): Scenario =>
  job({
    content: threadOf(length),
    prepare: answered,
    call: again,
    check: async (library, _, { reply }) =>
      assert.equal((await chatOn(library).branches(idsOf(library.id), reply)).length, 2),
  });

export const switchBranch = (length: number): Scenario =>
  job({
    content: threadOf(length),
    prepare: (library) => answered(library).then((first) => again(library, first).then(() => first)),
    call: (handles, { reply }) => chatOn(handles).switchBranch(idsOf(handles.id), reply),
    check: async (library, _, { written }) => assert.equal(await firstFile(library), written),
  });

export const rewind = (length: number): Scenario =>
  job({
    content: threadOf(length),
    prepare: answered,
    call: (handles, { question }) => chatOn(handles).rewind(idsOf(handles.id), question.id),
    check: async (library) => assert.equal(await firstFile(library), undefined),
  });

export const lastPage = (length: number): Scenario =>
  job({
    content: threadOf(length),
    prepare: async () => {},
    call: (handles) => chatOn(handles).load(idsOf(handles.id), { last: 20 }),
    check: (_, answer) => assert.equal(JSON.parse(answer).length, 20),
  });

export const share = (length: number): Scenario =>
  job({
    content: threadOf(length),
    prepare: async () => {},
    call: ({ session }) => session.share(),
    command: (id) => ["share", id],
    check: async ({ session }) => assert.equal((await session.shares()).shares[0]?.count, length),
  });

export const visitShare = (length: number): Scenario =>
  job({
    content: threadOf(length),
    prepare: async () => {},
    async call({ session }) {
      const { url } = await session.share();
      const read = async (cursor?: string): Promise<{ entries: unknown[]; cursor?: string }> =>
        (await fetch(cursor ? `${url}?${new URLSearchParams({ cursor })}` : url)).json() as never;
      return (await everyPage(read)).flatMap((page) => page.entries).length;
    },
    check: (_, answer) => assert.equal(Number(answer), length),
  });

export const attach = (bytes: number): Scenario =>
  job({
    prepare: async () => randomBytes(bytes),
    call: async ({ session }, content) => (await session.attachments.add(content, { name: "scan.pdf" })).reference,
    check: async ({ session }, reference, content) =>
      assert(content.equals((await (await session.attachments.read(reference))?.bytes()) ?? new Uint8Array())),
  });

/** Of a user's threads, the oldest is pinned and holds the needle. An earlier search has built the index. */
function amongThreads(sessions: number, call: (handles: Handles) => Promise<unknown>, command: string[]): Scenario {
  const threadAt = (index: number): Entry[] => [...entries(4), { ...entry(), content: index ? "" : NEEDLE }];
  return job({
    content: () => ({ sessions, threadAt }),
    prepare: call,
    call,
    command: () => [...command, "--json"],
    check: (_, answer) => assert.deepEqual(answer.match(/"s\d+"/g), ['"s0"']),
  });
}

export const pinned = (sessions: number): Scenario =>
  amongThreads(sessions, ({ user }) => everyPage((cursor) => user.sessions({ where: { pinned: true }, cursor })), [
    "sessions",
    "--where",
    "pinned=true",
  ]);

export const search = (sessions: number): Scenario =>
  amongThreads(sessions, ({ user }) => everyPage((cursor) => user.search({ text: NEEDLE, cursor })), [
    "search",
    NEEDLE,
  ]);

export const pin = (sessions: number): Scenario =>
  job({
    content: () => ({ sessions }),
    prepare: async () => {},
    call: ({ user }) => user.session("s0").update({ patch: { pinned: true } }, { touch: false }),
    command: () => ["update", "s0", "--set", "pinned=true", "--no-touch"],
    check: async ({ user }) => assert.deepEqual((await user.session("s0").info())?.metadata, { pinned: true }),
  });
