import * as z from "zod";
import { linkName } from "../../src/auth/links.ts";
import { HaversackError, hasCode } from "../../src/contract/errors.ts";
import { parseId } from "../../src/contract/ids.ts";
import { parseFilePath } from "../../src/contract/paths.ts";
import { confirmLife, followedInLife } from "../../src/sessions/link-life.ts";
import type { OpenSession } from "../../src/sessions/open-session.ts";
import { openSession } from "../../src/sessions/session.ts";
import { json } from "../http/answers.ts";
import { followResponse } from "../http/events.ts";
import { receiveFile, serveFile } from "../http/file.ts";
import { confirmed, forVisitor } from "../http/visitor.ts";
import { routeGroup, workspaceAt, workspaceRoute } from "../route.ts";
import { WrittenFile } from "./files.ts";
import { Link } from "./schemas.ts";

const target = { path: z.string(), expiresIn: z.number().optional().describe("Seconds; one hour by default.") };

const LinkRequest = z
  .discriminatedUnion("kind", [
    z.strictObject({
      ...target,
      kind: z.literal("file").optional(),
      version: z.string().optional(),
      download: z.boolean().optional(),
    }),
    z.strictObject({ ...target, kind: z.literal("directory") }),
    z.strictObject({
      ...target,
      kind: z.literal("upload"),
      maxBytes: z.number().optional(),
      overwrite: z.boolean().optional(),
    }),
  ])
  .meta({ title: "LinkRequest" });

function refuse(reason: string): never {
  throw new HaversackError("invalid_link", reason);
}

const linkRoute = routeGroup(["/v1/links/{ticket}"], async (exchange) => {
  const ticket = await exchange.openTicket(exchange.params.ticket ?? "");
  if (ticket.allows.kind !== "directory" && exchange.path !== linkName(ticket.allows)) {
    refuse("This link was signed for another name.");
  }
  const store = await exchange.storeFor(ticket, "link");
  const session = (): OpenSession => openSession(store.folderOf(ticket), parseId(ticket.place.name, "session"));
  return { ticket, user: store.user(ticket), session };
});

export const linkRoutes = [
  workspaceRoute("POST", "/links", {
    summary: "Sign a link to a file or a directory, or for an upload",
    access: "token",
    body: LinkRequest,
    answers: { 200: Link },
    handle: async ({ workspace, body: { path, ...options } }) => json(await workspace.link(path, options)),
  }),
  linkRoute("GET", "/{path}", {
    summary: "Download a linked file, or one below a linked directory, or follow a linked log",
    access: "link",
    query: z.object({ after: z.string().optional().describe("For a log: a version or an event's id.") }),
    headers: ["Range", "If-Range", "If-None-Match", "Last-Event-ID"],
    answers: { 200: "*/*", 206: "*/*", 304: null },
    async handle(call) {
      const { request, user, ticket, session } = call;
      const { allows, place: workspaceId } = ticket;
      if (allows.kind === "upload") refuse("This link is for an upload; send the file with PUT.");
      // A shared workspace belongs to no session, and the first release's links say nothing of theirs.
      const { seen } = allows;
      if (allows.kind === "follow") {
        const log = user.session(workspaceId.name).history(allows.log).raw;
        return followResponse(call, seen ? await followedInLife(session(), seen, log) : log, ticket.expiresAt);
      }
      const files =
        allows.kind === "attachment" ? user.session(workspaceId.name).attachments.raw : workspaceAt(user, workspaceId);
      const serving =
        allows.kind === "directory"
          ? serveFile(request, files, `${allows.path}/${parseFilePath(call.path)}`, {})
          : serveFile(request, files, allows.path, allows.kind === "file" ? allows : {});
      return forVisitor(await (seen ? confirmed(serving, () => confirmLife(session(), seen)) : serving));
    },
  }),
  linkRoute("PUT", "/{path}", {
    summary: "Upload a file by its link",
    access: "link",
    accepts: { "*/*": null },
    answers: { 200: WrittenFile },
    handle({ request, user, ticket: { allows, place: workspaceId } }) {
      if (allows.kind !== "upload") refuse("This link does not allow an upload.");
      const terms = { maxBytes: allows.maxBytes, ifAbsent: !allows.overwrite };
      const workspace = workspaceAt(user, workspaceId, {
        pin: allows.life === undefined ? undefined : { life: allows.life },
      });
      return receiveFile(request, workspace, allows.path, terms).catch((error: unknown) => {
        if (!hasCode(error, "session_deleted")) throw error;
        return refuse("This link ended when its session was deleted or its user was erased.");
      });
    },
  }),
].flat();
