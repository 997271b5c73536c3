import type { RunnableConfig } from "@langchain/core/runnables";
import { emptyCheckpoint } from "@langchain/langgraph-checkpoint";
import { sessionStore } from "../../src/agents/claude-agent-sdk/index.ts";
import { agentBackend } from "../../src/agents/deepagents/index.ts";
import { createHarness, createHistoryProvider } from "../../src/agents/index.ts";
import { HaversackSaver } from "../../src/agents/langgraph/index.ts";
import { agentSession } from "../../src/agents/openai-agents/index.ts";
import type { Entry } from "../inputs.ts";
import type { Rig } from "../rig/rig.ts";
import type { Contender } from "./contender.ts";
import { agUi, aiSdk, asMessage, asUiMessage, copilotKit } from "./frontends.ts";
import { type Growth, haversack, type Interface, idsOf, inProcess, storeCalls } from "./haversack.ts";
import { harnessTools } from "./tools.ts";

const harness: Interface = (store, id) => {
  const run = createHarness({ store }).open(idsOf(id));
  return {
    ...harnessTools(store, id),
    load: () => createHistoryProvider().load(run),
    last: (last) => createHistoryProvider({ last }).load(run),
    append: (inputs) => createHistoryProvider().save(run, { inputs }),
  };
};

const openAi: Interface = (store, id) => {
  const session = agentSession(createHarness({ store }), idsOf(id));
  return {
    load: () => session.getItems(),
    last: (count) => session.getItems(count),
    append: (entries) => session.addItems(entries as []),
  };
};

const claude: Interface = (store, sessionId) => {
  const transcripts = sessionStore(store.user(idsOf(sessionId)), () => ({ sessionId, mtime: 0, data: {} }));
  const key = { projectKey: "project", sessionId };
  return {
    load: async () => ((await transcripts.load(key)) ?? []).map(({ message }) => message),
    append: (entries) =>
      transcripts.append(
        key,
        entries.map((message) => ({ type: "user", uuid: message.id, message })),
      ),
  };
};

/** The saver, called as a graph calls it. Its state is a list of messages, of which it keeps the last `kept`. */
const langGraph =
  (kept = Number.POSITIVE_INFINITY): Interface =>
  (store, id) => {
    const saver = new HaversackSaver(createHarness({ store }));
    const thread = { configurable: { ...idsOf(id), thread_id: id } };
    let latest: { config: RunnableConfig; messages: unknown[]; step: number } | undefined;
    async function restore(): Promise<NonNullable<typeof latest>> {
      const { config = thread, checkpoint, metadata } = (await saver.getTuple(thread)) ?? {};
      latest = { config, messages: (checkpoint?.channel_values.messages as []) ?? [], step: metadata?.step ?? 0 };
      return latest;
    }
    return {
      [Number.isFinite(kept) ? "last" : "load"]: async () => (await restore()).messages,
      async append(entries) {
        const before = latest ?? (await restore());
        const [messages, step] = [[...before.messages, ...entries].slice(-kept), before.step + 1];
        const versions = { messages: step };
        const checkpoint = { ...emptyCheckpoint(), channel_values: { messages }, channel_versions: versions };
        const config = await saver.put(before.config, checkpoint, { source: "loop", step, parents: {} }, versions);
        latest = { config, messages, step };
      },
    };
  };

const deepAgents: Interface = (store, id) => {
  const harness = createHarness({ store });
  const backend = agentBackend(harness);
  async function call<T extends object>(work: () => Promise<T | { error: string }>): Promise<T> {
    const result = await harness.withSession(idsOf(id), work);
    if ("error" in result) throw new Error(result.error);
    return result;
  }
  const paths = (found: { path: string }[]): string[] => [...new Set(found.map(({ path }) => path.slice(1)))];
  return {
    read: async (path) => String((await call(() => backend.readRaw(path))).data.content),
    write: (path, content) => call(() => backend.write(path, content)),
    list: async (path) => paths((await call(() => backend.ls(path))).files),
    edit: (path, oldText, newText) => call(() => backend.edit(path, oldText, newText)),
    remove: (path) => call(() => backend.delete(path)),
    search: async (word) => paths((await call(() => backend.grep(word))).matches),
  };
};

/** Seeds the main log with each entry in a framework's own form. */
const storedAs = (form: (entry: Entry) => object): Growth => ({
  through: (store, id) => ({ append: (entries) => storeCalls(store, id).append(entries.map(form) as Entry[]) }),
});

export function adapters(rig: Rig): Contender[] {
  const site = inProcess(rig);
  return [
    haversack("Harness", site, harness),
    haversack("OpenAI Agents", site, openAi),
    haversack("Claude Agent SDK", site, claude, { through: claude, commits: 100 }),
    haversack("LangGraph", site, langGraph(), { through: langGraph(), commits: 10 }),
    haversack("deepagents", site, deepAgents),
    haversack("AI SDK", site, aiSdk, storedAs(asUiMessage)),
    haversack("AG-UI", site, agUi, storedAs(asMessage)),
    haversack("CopilotKit", site, copilotKit, storedAs(asMessage)),
  ];
}

/** A graph whose state stays one size, with a step for each entry. */
export const smallGraph = (rig: Rig): Contender[] => [
  haversack("LangGraph", inProcess(rig), langGraph(5), { through: langGraph(5) }),
];
