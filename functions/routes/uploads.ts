import * as z from "zod";
import type { Workspace } from "../../src/contract/files.ts";
import { termsIn } from "../../src/wire/headers.ts";
import { streamFrom } from "../../src/wire/streams.ts";
import { PART_BYTES } from "../../src/wire/upload.ts";
import { json, noContent, versioned } from "../http/answers.ts";
import { bodyOf } from "../http/body.ts";
import { type Route, type routeGroup, workspaceRoute } from "../route.ts";
import { CONTENT_TYPE, WrittenFile } from "./files.ts";

const UPLOAD = { upload: z.string() };

const Part = z.object({ etag: z.string(), size: z.number() }).meta({ title: "UploadedPart" });

export const uploadRoutesOf = (
  route: ReturnType<typeof routeGroup<{ workspace: Pick<Workspace, "uploads"> }>>,
): Route[] =>
  [
    route("POST", "/uploads/{path}", {
      summary: "Start sending a file in parts",
      access: "write",
      query: z.object({ ...CONTENT_TYPE, size: z.number().optional() }),
      headers: ["If-Match", "If-None-Match"],
      answers: { 200: z.object({ ...UPLOAD, partSize: z.number() }) },
      async handle({ request, workspace, path, query }) {
        const upload = await workspace.uploads.start(path, { ...query, ...termsIn(request.headers) });
        return json({ upload, partSize: PART_BYTES });
      },
    }),
    route("PUT", "/uploads/{path}", {
      summary: "Send one part; all but the last hold partSize bytes",
      access: "write",
      query: z.object({
        ...UPLOAD,
        part: z.number().describe("From 1."),
        size: z.number().optional().describe("Content-Length by default."),
      }),
      accepts: { "*/*": null },
      answers: { 200: Part },
      async handle({ request, workspace, path, query: { upload, part, size } }) {
        // A part is bounded by its stated size, which the core checks.
        const body = bodyOf(request, () => {});
        return json(
          await workspace.uploads.putPart(path, upload, part, streamFrom(body.pieces), size ?? body.size ?? 0),
        );
      },
    }),
    route("PATCH", "/uploads/{path}", {
      summary: "Join the parts, given in order, into the file",
      access: "write",
      query: z.object(UPLOAD),
      body: z.strictObject({ parts: z.array(Part) }),
      bodyLimit: "batchBytes",
      answers: { 200: WrittenFile },
      handle: async ({ workspace, path, query, body }) =>
        versioned(await workspace.uploads.complete(path, query.upload, body.parts)),
    }),
    route("DELETE", "/uploads/{path}", {
      summary: "Give up an upload and drop its parts",
      access: "write",
      query: z.object(UPLOAD),
      answers: { 204: null },
      handle: ({ workspace, path, query }) => workspace.uploads.abort(path, query.upload).then(noContent),
    }),
  ].flat();

export const uploadRoutes = uploadRoutesOf(workspaceRoute);
