import type { Agent, ToolSet, UIMessage } from "ai";
import { Hono } from "hono";
import { type Chat, type ChatOptions, createChat } from "../../src/agents/ai-sdk/chat.ts";
import type { Reply } from "../../src/agents/ai-sdk/reply.ts";
import { firstWords } from "../../src/agents/ai-sdk/title.ts";
import { createHarness, type Harness, type HarnessOptions } from "../../src/agents/harness.ts";
import type { RunIds } from "../../src/agents/run.ts";
import type { TokenScope } from "../../src/auth/access.ts";
import { linkSigner } from "../../src/auth/links.ts";
import { checkSecret } from "../../src/auth/secret.ts";
import type { Bucket } from "../../src/bucket/bucket.ts";
import { HaversackError } from "../../src/contract/errors.ts";
import type { Store } from "../../src/contract/store.ts";
import { createStore } from "../../src/store.ts";
import { createApp } from "../app.ts";
import type { AppOptions } from "../options.ts";
import { chatRoutes, type SignIn } from "./routes.ts";

/** All that a page needs. None of these writes to a log, so a user cannot put words in the assistant's mouth. */
const PAGE_SCOPES: readonly TokenScope[] = [
  "history:read",
  "files:read",
  "files:write",
  "sessions:read",
  "sessions:update",
  "sessions:delete",
  "shares:write",
];

/** What `createChatApp` takes. The options of `createChat`, such as `beforeTurn` and `waitUntil`, are among them. */
export interface ChatAppOptions<Tools extends ToolSet = ToolSet>
  extends Omit<ChatOptions<ToolSet, UIMessage>, "harness" | "agent">,
    Pick<AppOptions, "secret" | "previousSecret" | "limits"> {
  bucket: Bucket;
  signIn: SignIn;
  /** Makes the agent, once. Spread `agentSettings(harness)` into its settings. */
  agent(harness: Harness): Agent<RunIds, Tools> | Reply;
  /** The agent's tools, and which of them need approval. */
  harness?: Pick<HarnessOptions, "tools" | "extraTools" | "readOnly" | "approval">;
  /** Where the routes lie on the page's origin; "/api" by default. */
  path?: string;
  /** The site's public origin, where that is not where requests arrive, as behind a proxy. Share links point there. */
  origin?: string;
}

/** A chat's whole server, and its parts for routes of your own. */
export interface ChatApp {
  /** Its routes begin with `path`, so serve it as it is or mount it at "/". */
  app: Hono;
  chat: Chat;
  store: Store;
}

/**
 * The whole server of a chat product, for the hooks of `haversack/react`: turns, branches, the sidebar, uploads, files
 * and shares. Every route but a signed link's works only on the threads of the user whom `signIn` names.
 *
 * @example
 * const { app } = createChatApp({
 *   bucket,
 *   secret: process.env.HAVERSACK_SECRET,
 *   signIn: (c) => ({ tenant: "acme", user: c.get("account").id }),
 *   agent: (harness) => new ToolLoopAgent({ model, ...agentSettings(harness) }),
 * });
 */
export function createChatApp<Tools extends ToolSet>(options: ChatAppOptions<Tools>): ChatApp {
  const { bucket, secret, previousSecret, limits, signIn, path = "/api", origin = "", agent, ...rest } = options;
  if (!/^(\/[\w.~-]+)+$/.test(path))
    throw new HaversackError("misconfigured", `The path must be like "/api", with no slash at its end, not "${path}".`);
  if (origin && !/^https?:\/\/[^/?#]+\/?$/.test(origin))
    throw new HaversackError("misconfigured", `The origin must be like "https://chat.example.com", not "${origin}".`);
  // Without an origin, a link is a path, which holds on whichever address the page was opened.
  const url = `${origin.replace(/\/$/, "")}${path}/storage`;
  const signLink = linkSigner({ url, secret: checkSecret(secret) });
  const store = createStore({ bucket, limits, signLink, waitUntil: rest.waitUntil });
  const harness = createHarness({ ...rest.harness, store });
  const chat = createChat<UIMessage>({ title: firstWords, ...rest, harness, agent: agent(harness) });
  const report = rest.onError ?? console.error;

  const storage = createApp({
    bucket,
    secret,
    previousSecret,
    limits,
    url: origin ? url : undefined,
    log: ({ method, route, cause }) => cause && report(new Error(`${method} ${route} failed: ${cause}`)),
    async authenticate(context) {
      const caller = await signIn(context);
      return caller ? { tenant: caller.tenant, user: caller.user, scopes: PAGE_SCOPES } : undefined;
    },
  });
  const app = new Hono().route(`${path}/chat`, chatRoutes(chat, signIn, report)).route(`${path}/storage`, storage);
  return { app, chat, store };
}
