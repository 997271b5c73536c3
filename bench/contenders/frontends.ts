// An append is a whole run: the browser sends the entry as a message, and an agent answers at once. A load is a reload.
import { AbstractAgent, type BaseEvent, EventType, type Message, type RunAgentInput } from "@ag-ui/client";
import type { UIMessageChunk } from "ai";
import { lastValueFrom, type Observable, of, toArray } from "rxjs";
import { createThreads } from "../../src/agents/ag-ui/index.ts";
import { createChat } from "../../src/agents/ai-sdk/index.ts";
import { createRunner } from "../../src/agents/copilotkit/index.ts";
import { createHarness } from "../../src/agents/index.ts";
import type { Entry } from "../inputs.ts";
import { waitUntil } from "../rig/deferred.ts";
import { TENANT } from "../rig/servers.ts";
import type { Calls } from "./contender.ts";
import { type Interface, idsOf } from "./haversack.ts";

export const asUiMessage = (entry: Entry): Entry => ({
  id: entry.id,
  role: "user",
  parts: [{ type: "text", text: JSON.stringify(entry) }],
});

export const asMessage = (entry: Entry): Message => ({ id: entry.id, role: "user", content: JSON.stringify(entry) });

export const post = (body: object): Request =>
  new Request("http://localhost/", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export function noted(): ReadableStream<UIMessageChunk> {
  return new ReadableStream({
    start(stream) {
      stream.enqueue({ type: "text-start", id: "t" });
      stream.enqueue({ type: "text-delta", id: "t", delta: "Noted." });
      stream.enqueue({ type: "text-end", id: "t" });
      stream.close();
    },
  });
}

export const aiSdk: Interface = (store, id) => {
  const chat = createChat({ harness: createHarness({ store }), agent: noted, waitUntil });
  return {
    async load() {
      const asked = (await chat.load(idsOf(id))).filter(({ role }) => role === "user");
      return asked.map(({ parts: [part] }) => part?.type === "text" && JSON.parse(part.text));
    },
    append: async (entries) => (await chat.respond(post({ id, messages: entries.map(asUiMessage) }), idsOf(id))).text(),
  };
};

class NotingAgent extends AbstractAgent {
  run({ threadId, runId }: RunAgentInput): Observable<BaseEvent> {
    return of(
      { type: EventType.RUN_STARTED, threadId, runId },
      { type: EventType.TEXT_MESSAGE_CHUNK, messageId: crypto.randomUUID(), role: "assistant", delta: "Noted." },
      { type: EventType.RUN_FINISHED, threadId, runId },
    );
  }
}

type Exchange = (input: RunAgentInput) => Promise<BaseEvent[]>;

function agUiCalls(threadId: string, connect: Exchange, run: Exchange): Partial<Calls> {
  const inputOf = (entries: Entry[]): RunAgentInput => ({
    ...{ threadId, runId: crypto.randomUUID(), messages: entries.map(asMessage) },
    ...{ state: {}, tools: [], context: [], forwardedProps: {} },
  });
  return {
    async load() {
      const snapshot = (await connect(inputOf([]))).find(({ type }) => type === EventType.MESSAGES_SNAPSHOT);
      const { messages } = snapshot as BaseEvent & { messages: Message[] };
      return messages.filter(({ role }) => role === "user").map(({ content }) => JSON.parse(String(content)));
    },
    append: (entries) => run(inputOf(entries)),
  };
}

export const agUi: Interface = (store, id) => {
  const threads = createThreads({ harness: createHarness({ store }), agent: () => new NotingAgent(), waitUntil });
  const events =
    (method: "connect" | "respond"): Exchange =>
    async (input) => {
      const frames = (await (await threads[method](post(input), idsOf(id))).text()).trim().split("\n\n");
      return frames.map((frame) => JSON.parse(frame.slice("data: ".length)));
    };
  return agUiCalls(id, events("connect"), events("respond"));
};

export const copilotKit: Interface = (store, id) => {
  const runner = createRunner({ harness: createHarness({ store, tenant: TENANT }), waitUntil });
  const thread = { threadId: id, ownerId: id };
  return agUiCalls(
    id,
    () => lastValueFrom(runner.connect(thread).pipe(toArray())),
    (input) => lastValueFrom(runner.run({ ...thread, input, agent: new NotingAgent() }).pipe(toArray())),
  );
};
