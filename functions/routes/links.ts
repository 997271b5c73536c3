import * as z from "zod";
import { linkName } from "../../src/auth/links.ts";
import { HaversackError, hasCode } from "../../src/contract/errors.ts";
import { parseFilePath } from "../../src/contract/paths.ts";
import { json } from "../http/answers.ts";
import { followResponse } from "../http/events.ts";
import { receiveFile, serveFile } from "../http/file.ts";
import { routeGroup, workspaceAt, workspaceRoute } from "../route.ts";
import { WrittenFile } from "./files.ts";
import { Link } from "./schemas.ts";

const target = { path: z.string(), expiresIn: z.number().optional().describe("Seconds; one hour by default.") };

const LinkRequest = z.discriminatedUnion("kind", [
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
]);

function refuse(reason: string): never {
  throw new HaversackError("invalid_link", reason);
}

const linkRoute = routeGroup(["/v1/links/{ticket}"], async (exchange) => {
  const ticket = await exchange.openTicket(exchange.params.ticket ?? "");
  if (ticket.allows.kind !== "directory" && exchange.path !== linkName(ticket.allows)) {
    refuse("This link was signed for another name.");
  }
  return { ticket, user: (await exchange.storeFor(ticket)).user(ticket) };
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
      const { request, user, ticket } = call;
      const { allows, place: workspaceId } = ticket;
      if (allows.kind === "upload") refuse("This link is for an upload; send the file with PUT.");
      if (allows.kind === "follow") {
        return followResponse(call, user.session(workspaceId.name).history(allows.log).raw, ticket.expiresAt);
      }
      const workspace = workspaceAt(user, workspaceId);
      const response = await (allows.kind === "file"
        ? serveFile(request, workspace, allows.path, allows)
        : serveFile(request, workspace, `${allows.path}/${parseFilePath(call.path)}`, {}));
      // The URL is the credential, so a document opened by it must not pass it on.
      response.headers.set("Referrer-Policy", "no-referrer");
      // A browser tab would otherwise guess a legacy encoding.
      const type = response.headers.get("Content-Type") ?? "";
      if (/^text\/[^;]+$/.test(type)) response.headers.set("Content-Type", `${type}; charset=utf-8`);
      return response;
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
