import { APICallError, tool } from "ai";
import * as z from "zod";
import { memoryBucket } from "../../../../src/bucket/memory/memory.ts";
import { dataUrl } from "../../../attachments/pictures.ts";
import { service } from "../../../support/service.ts";
import { keysIn } from "../../../support/sessions.ts";
import { createScript } from "../script.ts";
import { createWorld } from "../world.ts";

const KINDS = { image: "image", video: "video", audio: "audio" };

/** Sends a message with files, as each framework's page does. A file has `bytes` or a `url`. */
export function attach(tab, text, ...files) {
  const all = files.map((file) => ({ name: "shot.png", type: "image/png", ...file }));
  if (tab.chat) {
    const parts = all.map(({ name, type, bytes, url }) => ({
      type: "file",
      filename: name,
      mediaType: type,
      url: url ?? dataUrl(bytes, type),
    }));
    return tab.chat.sendMessage({ parts: [{ type: "text", text }, ...parts] });
  }
  const parts = all.map(({ name, type, bytes, url }) => ({
    type: KINDS[type.split("/")[0]] ?? "document",
    source: { type: url ? "url" : "data", value: url ?? bytes.toString("base64"), mimeType: type },
    metadata: { filename: name },
  }));
  return tab.send([{ type: "text", text }, ...parts]);
}

/** The addresses of a message's files, as a page would show them. */
export const addressesIn = (message) =>
  (message.parts ?? message.content)
    .filter((part) => part.url ?? part.source)
    .map(({ url, source }) => url ?? (source.type === "url" ? source.value : `data:;base64,${source.value}`));

const partsOf = (prompt) =>
  prompt
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .flatMap((part) => (part.output?.type === "content" ? part.output.value : [part]));

const filesOf = (prompt) => partsOf(prompt).filter(({ type }) => type === "file");

/** The files that a model was given, in base64. */
export const given = (prompt) =>
  filesOf(prompt).map(({ data }) =>
    typeof data.data === "string" ? data.data : Buffer.from(data.data).toString("base64"),
  );

export const notes = (prompt) => JSON.stringify(prompt).match(/\[Attachment left out[^\]]*\]/g) ?? [];

export const refusal = (statusCode = 400) =>
  new APICallError({ message: "No.", url: "http://127.0.0.1", requestBodyValues: {}, statusCode, isRetryable: false });

/** A world whose model throws what `refuse` returns for a file, and whose tool "work" takes a screenshot. */
export async function worldWithFiles(
  test,
  framework,
  { refuse = (_file) => undefined, screenshot = undefined, agent = undefined, ...rest } = {},
) {
  const bucket = memoryBucket();
  const script = createScript({
    holds: ["slow"],
    onPrompt(prompt) {
      for (const error of filesOf(prompt).map(refuse)) if (error) throw error;
    },
  });
  script.agent = agent;
  script.tools.work = tool({
    inputSchema: z.object({}),
    execute: () => ({ title: "Home", data: screenshot.toString("base64") }),
    toModelOutput: ({ output: { title, data } }) => ({
      type: "content",
      value: [
        { type: "text", text: title },
        { type: "file", mediaType: "image/png", data: { type: "data", data } },
      ],
    }),
  });
  const world = await createWorld(test, framework, { bucket, script, ...rest });
  const links = service({ store: bucket });
  return {
    ...world,
    bucket,
    lastPrompt: () => script.prompts.at(-1),
    contents: async () => (await keysIn(bucket)).filter((key) => key.includes("/t1/attachments/files/")),
    async download(url) {
      const response = await (url.startsWith("data:") ? fetch(url) : links.fetch(url));
      return response.ok ? Buffer.from(await response.arrayBuffer()).toString("base64") : response.status;
    },
  };
}
