import { HttpAgent } from "@ag-ui/client";
import { CopilotKitCore } from "@copilotkit/core";
import { AbstractChat, DefaultChatTransport, isToolUIPart } from "ai";
import { vi } from "vitest";

/** The class behind `useChat`, on plain state in place of React's. */
class Chat extends AbstractChat {
  constructor({ messages, ...init }) {
    const state = {
      status: "ready",
      messages,
      pushMessage: (message) => state.replaceMessage(state.messages.length, message),
      popMessage: () => state.messages.pop(),
      replaceMessage(index, message) {
        state.messages = state.messages.toSpliced(index, 1, structuredClone(message));
      },
      snapshot: structuredClone,
    };
    super({ ...init, state });
  }
}

async function aiSdkTab({ url, headers, thread }) {
  const api = `${url}/chat`;
  const messages = await (await fetch(`${api}/${thread}`, { headers })).json();
  const chat = new Chat({ id: thread, messages, transport: new DefaultChatTransport({ api, headers }) });
  const lastCall = () => chat.lastMessage.parts.findLast(isToolUIPart);
  return {
    chat,
    loaded: chat.resumeStream(),
    messages: () => chat.messages,
    error: () => chat.error?.message,
    send: (text) => chat.sendMessage({ text }),
    regenerate: () => chat.regenerate(),
    edit: (index, text) => chat.sendMessage({ text, messageId: chat.messages[index].id }),
    async approve(approved = true) {
      await chat.addToolApprovalResponse({ id: lastCall().approval.id, approved });
      await chat.sendMessage();
    },
    async answerCall(output) {
      await chat.addToolOutput({ toolCallId: lastCall().toolCallId, output });
      await chat.sendMessage();
    },
    leave: () => chat.stop(),
    stop: () => fetch(`${api}/${thread}/stream`, { method: "DELETE", headers }),
  };
}

/** What a page does with an AG-UI agent. `run` is the framework's way to start it. */
function agentTab(agent, run) {
  let error: string | undefined;
  agent.subscribe({
    onRunInitialized() {
      error = undefined;
    },
    onRunErrorEvent({ event }) {
      error = `${event.code}: ${event.message}`;
    },
  });
  const attempt = (parameters = {}) =>
    run(parameters).catch((failure) => {
      error = failure.message;
    });
  const runOn = (messages, parameters = {}) => {
    agent.setMessages(messages);
    return attempt(parameters);
  };
  const add = (message) => runOn([...agent.messages, { id: crypto.randomUUID(), ...message }]);
  return {
    agent,
    messages: () => agent.messages,
    error: () => error,
    send: (content) => add({ role: "user", content }),
    regenerate: () => runOn(agent.messages.slice(0, agent.messages.findLastIndex(({ role }) => role === "user") + 1)),
    edit: (index, content) =>
      runOn([...agent.messages.slice(0, index), { ...agent.messages[index], content }], {
        forwardedProps: { rewind: true },
      }),
    approve: (approved = true) =>
      attempt({
        resume: agent.pendingInterrupts.map(({ id }) => ({
          interruptId: id,
          status: "resolved",
          payload: { approved },
        })),
      }),
    answerCall: (content) => add({ role: "tool", toolCallId: agent.messages.at(-1).toolCalls[0].id, content }),
  };
}

class ReloadingAgent extends HttpAgent {
  connect(input) {
    return new HttpAgent({ url: `${this.url}/connect`, headers: this.headers }).run(input);
  }
}

async function agUiTab({ url, headers, thread }) {
  const agent = new ReloadingAgent({ url: `${url}/agent`, headers, threadId: thread });
  return {
    ...agentTab(agent, (parameters) => agent.runAgent(parameters)),
    loaded: agent.connectAgent(),
    leave: async () => agent.abortRun(),
    stop: () => fetch(`${url}/agent/stop/${thread}`, { method: "POST", headers }),
  };
}

async function copilotKitTab({ url, headers, thread }) {
  // The client asks a runtime for its agents only in a browser.
  vi.stubGlobal("window", { location: new URL(url) });
  const core = new CopilotKitCore({ runtimeUrl: `${url}/copilotkit`, runtimeTransport: "rest", headers });
  vi.unstubAllGlobals();
  const agent = await vi.waitUntil(() => core.getAgent("default"), { timeout: 30_000 });
  agent.threadId = thread;
  return {
    ...agentTab(agent, (parameters) => core.runAgent({ agent, ...parameters })),
    core,
    loaded: core.connectAgent({ agent }),
    leave: () => agent.detachActiveRun(),
    stop: async () => core.stopAgent({ agent }),
  };
}

/** For each framework, a page that has just opened on a thread. `loaded` settles once it has followed any live run. */
export const TABS = { "AI SDK": aiSdkTab, "AG-UI": agUiTab, CopilotKit: copilotKitTab };
