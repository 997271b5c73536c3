// The providers' real packages over a `fetch` of our own. Each `refusal` holds the rules that its API documents or is
// reported to have; none was checked against the hosted API.
import { ToolLoopAgent, tool } from "ai";
import * as z from "zod";
import { agentSettings, createChat } from "../../../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../../../src/agents/index.ts";
import { localStore } from "../../../agents/stores.ts";
import { anthropic } from "./anthropic.ts";
import { google } from "./google.ts";
import { openai } from "./openai.ts";

export const PROVIDERS = {
  OpenAI: openai(true),
  "OpenAI without store": openai(false),
  Anthropic: anthropic,
  Google: google,
};

/** The answer begins with a blank, and an emoji's halves come apart, so that a cut can leave either by itself. */
export const WORDS = ["\n", "Cold \ud83e", "\udd76."];

export const weather = tool({ inputSchema: z.object({ city: z.string() }), execute: async () => ({ celsius: -3 }) });

const frame = (event) => new TextEncoder().encode(`data: ${JSON.stringify(event)}\n\n`);

/** One provider's API. Its first response calls a tool. After `cut.at` events in all, the stream ends as `cut.by` says. */
function createApi(provider, cut) {
  const reached = Promise.withResolvers<void>();
  const api = { provider, responses: [], refusals: [], sent: 0, reached: reached.promise };

  async function* stream(response, events, signal) {
    for (const event of events) {
      if (api.sent++ === cut?.at) {
        // The events before the cut are to be seen, not lost in a buffer.
        await new Promise((wake) => setTimeout(wake, 20));
        reached.resolve();
        if (cut.by === "an error event") yield frame(api.provider.failure);
        if (cut.by === "a lost connection") throw new TypeError("terminated");
        if (cut.by !== "a stop") return;
        if (!signal.aborted) await new Promise((wake) => signal.addEventListener("abort", wake));
        throw signal.reason;
      }
      yield frame(event);
    }
    response.isKept = true;
  }

  async function fetch(_, { body: text, signal }) {
    const body = JSON.parse(text);
    const message = api.provider.refusal(body, api.responses);
    if (message) {
      api.refusals.push(message);
      const error = { type: "invalid_request_error", message, code: 400, status: "INVALID_ARGUMENT" };
      return Response.json({ type: "error", error }, { status: 400 });
    }
    const response = { body, isKept: false };
    const n = api.responses.push(response) - 1;
    const events = ReadableStream.from(stream(response, api.provider.events(n, WORDS, n === 0), signal));
    return new Response(events, { headers: { "Content-Type": "text/event-stream" } });
  }
  return Object.assign(api, { fetch });
}

/** A thread on one provider. `deploy` puts another version of the host in charge of it. */
export function createThread(provider, cut = undefined) {
  const ids = { tenant: "acme", user: "ann", session: "t1" };
  const harness = createHarness({ store: localStore() });
  const api = createApi(provider, cut);
  let chat = null;

  function deploy(tools, more = {}) {
    const { tools: hosted, ...model } = api.provider.connect(api.fetch);
    const settings = {
      ...model,
      ...agentSettings(harness, { ...hosted, ...tools }),
      maxRetries: 0,
      onError() {},
      ...more,
    };
    chat = createChat({ harness, agent: new ToolLoopAgent(settings), onError() {} });
  }

  /** The text of the reply to this last message, and any error in its place. */
  async function submit(message) {
    const body = JSON.stringify({ id: ids.session, messages: [message] });
    const headers = { "Content-Type": "application/json" };
    const response = await chat.respond(new Request("http://127.0.0.1/", { method: "POST", headers, body }), ids);
    const text = await response.text();
    if (!response.ok) return text;
    const chunks = text.match(/^data: \{.*/gm).map((line) => JSON.parse(line.slice(6)));
    return chunks.map(({ type, delta, errorText }) => ({ "text-delta": delta, error: errorText })[type] ?? "").join("");
  }

  deploy({ weather });
  return {
    api,
    deploy,
    submit,
    switchTo(other) {
      api.provider = other;
      deploy({ weather });
    },
    session: harness.open(ids).session(),
    send: (text) => submit({ id: crypto.randomUUID(), role: "user", parts: [{ type: "text", text }] }),
    load: () => chat.load(ids),
    stop: () => chat.stop(ids),
    lastRequest: () => JSON.stringify(api.responses.at(-1).body),
  };
}
