import {
  BuiltInAgent,
  CopilotRuntime,
  convertMessagesToVercelAISDKMessages,
  createCopilotRuntimeHandler,
} from "@copilotkit/runtime/v2";
import { stepCountIs, streamText, ToolLoopAgent } from "ai";
import { Hono } from "hono";
import { createThreads } from "../../../src/agents/ag-ui/index.ts";
import { agentSettings, agentTools, createChat } from "../../../src/agents/ai-sdk/index.ts";
import { createRunner } from "../../../src/agents/copilotkit/index.ts";

const toolApproval = { pay: "user-approval" } as const;

/** The header stands in for a host's own sign-in. */
const ownerOf = (request) => ({ user: request.headers.get("X-User") });
const idsOf = (c) => ({ ...ownerOf(c.req.raw), session: c.req.param("id") });

/** CopilotKit's own AG-UI agent. It turns a request for approval into an interrupt, and leaves acting on it to us. */
const agUiAgent = (harness, script) =>
  script.agent?.(script) ??
  new BuiltInAgent({
    type: "aisdk",
    async factory({ input, abortSignal }) {
      if (input.resume?.some(({ payload }) => payload?.approved)) await script.pay();
      return streamText({
        model: script.model,
        messages: convertMessagesToVercelAISDKMessages(input.messages),
        tools: { ...agentTools(harness, harness.open()), ...script.tools },
        toolApproval,
        abortSignal,
        stopWhen: stepCountIs(5),
        onError() {},
      });
    },
  });

/** For each framework, one replica: its fetch handler, and the adapter behind it. A script may bring its own `agent`. */
export const HOSTS = {
  "AI SDK"(options, script) {
    const { model, tools } = script;
    const settings = { ...agentSettings(options.harness, tools), toolApproval };
    const agent = script.agent?.(script) ?? new ToolLoopAgent({ model, onError() {}, ...settings });
    const chat = createChat({ ...options, agent });
    const app = new Hono()
      .post("/chat", (c) => chat.respond(c.req.raw, ownerOf(c.req.raw)))
      .get("/chat/:id", async (c) => c.json(await chat.load(idsOf(c))))
      .get("/chat/:id/stream", (c) => chat.resume(idsOf(c)))
      .delete("/chat/:id/stream", async (c) => c.json(await chat.stop(idsOf(c))));
    return { fetch: app.fetch, controls: chat };
  },

  "AG-UI"(options, script) {
    const threads = createThreads({ ...options, agent: () => agUiAgent(options.harness, script) });
    const app = new Hono()
      .post("/agent", (c) => threads.respond(c.req.raw, ownerOf(c.req.raw)))
      .post("/agent/connect", (c) => threads.connect(c.req.raw, ownerOf(c.req.raw)))
      .post("/agent/stop/:id", async (c) => c.json(await threads.stop(idsOf(c))));
    return { fetch: app.fetch, controls: threads };
  },

  CopilotKit(options, script) {
    const runner = createRunner(options);
    const runtime = new CopilotRuntime({
      agents: { default: agUiAgent(options.harness, script) },
      runner,
      identifyUser: (request) => ({ id: ownerOf(request).user, name: "Tester" }),
    });
    return { fetch: createCopilotRuntimeHandler({ runtime, basePath: "/copilotkit" }), controls: runner };
  },
};
