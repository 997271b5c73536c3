import * as z from "zod";
import { BUNDLE, fromBundle, toBundle } from "../../src/wire/bundle.ts";
import { checkBodyJson } from "../../src/wire/jsonl.ts";
import { content, json } from "../http/answers.ts";
import { decodeBody, mediaTypeOf, parseJson, readBytes } from "../http/body.ts";
import { validate } from "../http/validate.ts";
import { workspaceRoute } from "../route.ts";
import { CONTENT_TYPE, WrittenFile } from "./files.ts";

const TextFile = z
  .strictObject({
    path: z.string(),
    content: z.string(),
    ...CONTENT_TYPE,
    ifAbsent: z.boolean().optional(),
    ifVersion: z.string().optional(),
  })
  .meta({ title: "TextFile" });

const TextFiles = z.strictObject({ files: z.array(TextFile) });

const BundledFiles = z.array(TextFile.extend({ content: z.instanceof(Uint8Array) }));

export const batchRoutes = [
  workspaceRoute("POST", "/batch/write", {
    summary: "Write many files: text as JSON, or any bytes as a bundle",
    access: "write",
    accepts: { "application/json": TextFiles, [BUNDLE]: null },
    answers: { 200: z.object({ files: z.array(WrittenFile) }) },
    async handle({ request, workspace, limits }) {
      const bytes = await readBytes(request, limits, "batchBytes");
      const files =
        mediaTypeOf(request) === BUNDLE
          ? validate(
              BundledFiles,
              fromBundle(bytes, (index) => checkBodyJson(index, limits)),
              "body",
            )
          : parseJson(decodeBody(bytes), TextFiles, limits).files;
      return json({ files: await workspace.writeMany(files) });
    },
  }),
  workspaceRoute("POST", "/batch/read", {
    summary: "Read many files as a bundle: a line of JSON that lists them, then their bytes",
    access: "read",
    body: z.strictObject({ paths: z.array(z.string()) }),
    bodyLimit: "batchBytes",
    answers: { 200: BUNDLE },
    handle: async ({ workspace, body }) => content(200, BUNDLE, toBundle(await workspace.readMany(body.paths))),
  }),
].flat();
