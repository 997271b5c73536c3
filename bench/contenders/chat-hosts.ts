// Hosts of the AI SDK's `useChat`, which differ only in how they store a thread.
import { convertToModelMessages, type LanguageModel, streamText, ToolLoopAgent, type UIMessage } from "ai";
import { agentSettings, createChat, type RunsOptions } from "../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../src/agents/index.ts";
import type { Entry } from "../inputs.ts";
import { waitUntil } from "../rig/deferred.ts";
import type { Rig } from "../rig/rig.ts";
import { baselines } from "./baselines.ts";
import type { Calls, Contender } from "./contender.ts";
import { post } from "./frontends.ts";
import { haversack, idsOf, inProcess } from "./haversack.ts";
import { peers } from "./peers.ts";

/** One replica's routes for one thread. */
export interface Replica {
  send(message: UIMessage): Promise<Response>;
  load(): Promise<UIMessage[]>;
  /** The reply that is being made. Without it, a page that opens in mid-answer sees nothing of that. */
  resume?(): Promise<Response>;
}

export interface ChatHost extends Pick<Contender, "name" | "seed"> {
  replica(id: string, model: LanguageModel, instance: number): Replica;
}

export function onHaversack(rig: Rig, options: Pick<RunsOptions<UIMessage>, "compact"> = {}): ChatHost {
  const site = inProcess(rig, true);
  return {
    ...haversack("Haversack", site),
    replica(id, model, instance) {
      const harness = createHarness({ store: site.store(instance) });
      const agent = new ToolLoopAgent({ model, ...agentSettings(harness) });
      const chat = createChat({ ...options, harness, agent, waitUntil });
      return {
        send: (message) => chat.respond(post({ id, messages: [message] }), idsOf(id)),
        load: () => chat.load(idsOf(id)),
        resume: () => chat.resume(idsOf(id)),
      };
    },
  };
}

/** Loads the thread, answers and saves. The user's message is saved `first`, or else only with the answer. */
const simpleHost = (name: string, store: Contender, saves: "first" | "with the answer"): ChatHost => ({
  name,
  seed: store.seed,
  replica(id, model, instance) {
    const calls = store.open(id, instance) as Calls;
    const load = (): Promise<UIMessage[]> => calls.load() as Promise<UIMessage[]>;
    const save = (...messages: object[]): Promise<unknown> => calls.append(messages as Entry[]);
    async function send(message: UIMessage): Promise<Response> {
      const messages = await convertToModelMessages([...(await load()), message]);
      if (saves === "first") await save(message);
      return streamText({ model, messages }).toUIMessageStreamResponse({
        generateMessageId: () => crypto.randomUUID(),
        async onEnd({ responseMessage }) {
          await (saves === "first" ? save(responseMessage) : save(message, responseMessage));
        },
      });
    }
    return { send, load };
  },
});

export function chatHosts(rig: Rig): ChatHost[] {
  const named = (name: string): Contender =>
    [...baselines(rig), ...peers(rig)].find((each) => each.name === name) as Contender;
  return [
    onHaversack(rig),
    simpleHost("Plain host", named("One object, If-Match"), "first"),
    simpleHost("Strands", named("Strands"), "with the answer"),
  ];
}
