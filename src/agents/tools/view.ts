import { HaversackError } from "../../contract/errors.ts";
import { bytesWithin } from "../lenient/encodings.ts";
import { type FileArea, missing, namedFile, onFile } from "./area.ts";
import { defineTool, type Tool } from "./tool.ts";

export const VIEW = "file_access_view";

/** What stands for the content in a stored thread, which would otherwise grow by megabytes and send them in every turn. */
export const SHOWN_EARLIER = "It was shown in that turn only. View it again if you need it.";

/** A picture of this size is 5 MB in base64, the most that Anthropic's API takes. */
const PICTURE_BYTES = 3_750_000;
export const PDF_BYTES = 8 * 1024 * 1024;

const PDF = "application/pdf";

/** The formats that the common providers take, by their first bytes in hexadecimal. They refuse one that is mislabelled. */
const SIGNATURES: [mediaType: string, RegExp][] = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
  [PDF, /^255044462d/],
];

function mediaTypeOf(bytes: Uint8Array): string | undefined {
  const start = Array.from(bytes.subarray(0, 12), (byte) => byte.toString(16).padStart(2, "0")).join("");
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

export function viewTool(area: FileArea): Tool {
  return defineTool({
    name: VIEW,
    description: "Look at a picture (PNG, JPEG, GIF, WebP) or a PDF of the workspace.",
    access: "read",
    input: { file_name: area.name },
    reach: namedFile(area, "read"),
    execute: (run, { file_name }) =>
      onFile(area, run, file_name, async (files, path) => {
        const file = (await files.read(path)) ?? missing("file", path);
        const bytes = await bytesWithin(file, PDF_BYTES, "a file to look at");
        const mediaType = mediaTypeOf(bytes);
        if (!mediaType) {
          const message = `"${path}" is no PNG, JPEG, GIF, WebP or PDF file. Text, SVG included, is for the read tool.`;
          throw new HaversackError("invalid_request", message, { path });
        }
        if (mediaType !== PDF && bytes.length > PICTURE_BYTES) {
          const message = `"${path}" has ${bytes.length} bytes, and a picture to look at may have ${PICTURE_BYTES}.`;
          throw new HaversackError("limit_exceeded", message, { max: PICTURE_BYTES });
        }
        const base64 = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64");
        return { text: `${path} (${mediaType}, ${bytes.length} bytes).`, media: { path, mediaType, base64 } };
      }),
  });
}
