import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import type { Chat } from "../../src/agents/ai-sdk/chat.ts";
import type { RunIds } from "../../src/agents/run.ts";
import { isRefusal } from "../../src/agents/runs/http.ts";
import type { Rewound } from "../../src/agents/runs/thread/rewind.ts";
import { HaversackError } from "../../src/contract/errors.ts";
import type { Caller } from "../../src/contract/store.ts";
import { problemResponse } from "../http/problem.ts";
import { parseQuery } from "../http/validate.ts";

/** Your own sign-in: who sent this request. Returning nothing answers 401. */
export type SignIn = (context: Context) => Caller | null | undefined | Promise<Caller | null | undefined>;

type SignedIn = { Variables: { haversackOwner: Caller } };

/** Room for the largest attachment that a message may hold by default, as base64. */
const BODY_BYTES = 32 * 1024 * 1024;

const PageQuery = z.object({ last: z.int().min(0).optional(), before: z.string().optional() });
// A message's id is any text, which a URL's path cannot always hold.
const MessageQuery = z.object({ message: z.string() });
const ChangesQuery = MessageQuery.extend({ cursor: z.string().optional() });

const queryOf = <Q extends z.ZodObject>(c: Context, schema: Q): z.output<Q> =>
  parseQuery(new URL(c.req.url).searchParams, schema);

function tooLarge(): never {
  const message = "The request is over 32 MiB. Upload large files as attachments.";
  throw new HaversackError("limit_exceeded", message, { max: BODY_BYTES });
}

/** A page reads the thread anew, so it needs no messages here. */
const filesLeft = ({ conflicts, skipped }: Rewound<unknown>): Response => Response.json({ conflicts, skipped });

/**
 * A chat's methods over HTTP. Another site's page cannot use the user's cookies here: the POST takes only JSON, and a
 * browser asks before it sends that, a PUT or a DELETE.
 */
export function chatRoutes(chat: Chat, signIn: SignIn, report: (error: unknown) => void): Hono<SignedIn> {
  const app = new Hono<SignedIn>();
  const ids = (c: Context): RunIds => ({ ...c.get("haversackOwner"), session: c.req.param("id") });

  app.use(async (c, next) => {
    const caller = await signIn(c);
    if (!caller) throw new HaversackError("unauthorized", "Sign in first.");
    c.set("haversackOwner", { tenant: caller.tenant, user: caller.user });
    await next();
    if (!c.res.headers.has("Cache-Control")) c.header("Cache-Control", "no-store");
  });
  app.onError((error) => {
    if (error instanceof HTTPException) return error.getResponse();
    if (isRefusal(error)) return problemResponse(error);
    report(error);
    // A fault's own message may name buckets and keys.
    const code = error instanceof HaversackError ? (error as HaversackError).code : "internal";
    return problemResponse(new HaversackError(code, "The server could not do this. Try again."));
  });

  app
    .post("/", bodyLimit({ maxSize: BODY_BYTES, onError: tooLarge }), (c) =>
      chat.respond(c.req.raw, c.var.haversackOwner),
    )
    .get("/:id", async (c) => Response.json(await chat.view(ids(c), queryOf(c, PageQuery))))
    .get("/:id/stream", (c) => chat.resume(ids(c)))
    .delete("/:id/stream", async (c) => c.json({ stopped: await chat.stop(ids(c)) }))
    .put("/:id/branch", async (c) => filesLeft(await chat.switchBranch(ids(c), queryOf(c, MessageQuery).message)))
    .put("/:id/rewind", async (c) => filesLeft(await chat.rewind(ids(c), queryOf(c, MessageQuery).message)))
    .get("/:id/changes", async (c) => {
      const { message, cursor } = queryOf(c, ChangesQuery);
      return c.json(await chat.changes(ids(c), message, { cursor }));
    });
  return app;
}
