import * as z from "zod";
import { openShareTicket } from "../../src/auth/share-tickets.ts";
import type { Workspace } from "../../src/contract/files.ts";
import { parseId } from "../../src/contract/ids.ts";
import type { Session } from "../../src/contract/store.ts";
import { confirmLife } from "../../src/sessions/link-life.ts";
import { openSession } from "../../src/sessions/session.ts";
import { sharedFiles } from "../../src/sessions/shares/files.ts";
import {
  readSharedPage,
  requireSharedAttachment,
  requireSharedFiles,
  type Visit,
} from "../../src/sessions/shares/visit.ts";
import type { Exchange } from "../exchange.ts";
import { content, json, missing } from "../http/answers.ts";
import { serveFile } from "../http/file.ts";
import { confirmed, forVisitor } from "../http/visitor.ts";
import { routeGroup } from "../route.ts";
import { SENT_IN_PIECES } from "../trace.ts";
import { consolePage, HTML } from "./console.ts";
import { Entry } from "./directories.ts";
import { WrittenFile } from "./files.ts";
import { PAGE, Progress } from "./schemas.ts";

/** The share that the URL names, and its owner's handle on the session, which checks nothing. */
async function visitOf({ params, linkKeys, storeFor }: Exchange): Promise<Visit & { handle: Session }> {
  const ticket = await openShareTicket(params.ticket ?? "", linkKeys);
  const store = await storeFor(ticket, "share");
  const session = openSession(store.folderOf(ticket), parseId(ticket.session, "session"));
  return { session, id: ticket.id, life: ticket.life, handle: store.user(ticket).session(ticket.session) };
}

/** Nothing is read unless `allow` passes, and nothing is sent if the session has ended meanwhile. */
async function ifAllowed<R extends Response>(
  call: Exchange,
  allow: (visit: Visit, path: string) => Promise<void>,
  answer: (session: Session) => Promise<R>,
): Promise<R> {
  const visit = await visitOf(call);
  await allow(visit, call.path);
  return forVisitor(await confirmed(answer(visit.handle), () => confirmLife(visit.session, visit)));
}

const fromFiles = <R extends Response>(call: Exchange, answer: (files: Workspace) => Promise<R>): Promise<R> =>
  ifAllowed(call, requireSharedFiles, ({ files }) => answer(sharedFiles(files)));

const visitRoute = routeGroup(["/v1/shares/{ticket}"], async () => ({}));

export const visitRoutes = [
  visitRoute("GET", "", {
    summary: "Read a shared thread: as a page if the request accepts HTML, and else as JSON",
    access: "link",
    query: z.object(PAGE),
    headers: ["Accept"],
    answers: { 200: [HTML, "application/json"] },
    async handle(call) {
      // The page asks for the JSON, and shows whatever error that gets.
      if (call.request.headers.get("Accept")?.includes("text/html")) {
        const page = forVisitor(consolePage());
        page.headers.set("Cache-Control", "no-store");
        return page;
      }
      const { entries, ...rest } = await readSharedPage(await visitOf(call), call.query);
      // Entries are sent as they are stored, and never built.
      const body = `${JSON.stringify(rest).slice(0, -1)},"entries":[${entries.join(",")}]}`;
      const response = forVisitor(content(200, "application/json", body));
      SENT_IN_PIECES.add(response);
      return response;
    },
  }),
  visitRoute("GET", "/attachments/{path}", {
    summary: "Download an attachment of a shared message, or a range of it",
    access: "link",
    query: z.object({ download: z.boolean().optional() }),
    headers: ["Range", "If-Range", "If-None-Match"],
    answers: { 200: "*/*", 206: "*/*", 304: null },
    handle: (call) =>
      ifAllowed(call, requireSharedAttachment, ({ attachments }) =>
        serveFile(call.request, attachments.raw, call.path, call.query),
      ),
  }),
  visitRoute("GET", "/files/{path}", {
    summary: "Download a shared file, or a range of it",
    access: "link",
    query: z.object({ download: z.boolean().optional() }),
    headers: ["Range", "If-Range", "If-None-Match"],
    answers: { 200: "*/*", 206: "*/*", 304: null },
    handle: (call) => fromFiles(call, (files) => serveFile(call.request, files, call.path, call.query)),
  }),
  visitRoute("GET", "/stat/{path}", {
    summary: "Describe a shared file",
    access: "link",
    answers: {
      200: WrittenFile.extend({
        contentType: z.string(),
        modifiedAt: z.string(),
        executable: z.literal(true).optional(),
      }),
    },
    handle: (call) =>
      fromFiles(call, async (files) => json((await files.stat(call.path)) ?? missing(`file "${call.path}"`))),
  }),
  visitRoute("GET", "/directories/{path}", {
    summary: "List a directory of the shared files",
    access: "link",
    query: Progress.extend({ recursive: z.boolean().optional() }),
    answers: { 200: Progress.extend({ entries: z.array(Entry), version: z.string() }) },
    handle: (call) =>
      fromFiles(call, async (files) =>
        json((await files.list(call.path, call.query)) ?? missing(`directory "${call.path}"`)),
      ),
  }),
].flat();
