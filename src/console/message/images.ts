import { parseReference } from "../../contract/attachments.ts";
import { fieldsOf } from "../../wire/messages.ts";

/** The formats keep a file's address or bytes under one of a few names, in the part or one level down. */
function mediaIn(part: unknown): { source: string; mediaType?: string } | undefined {
  if (typeof part !== "object") return undefined;
  const outer = fieldsOf(part);
  const fields = Object.assign({}, outer, ...[outer.source, outer.image_url, outer.image].map(fieldsOf));
  const mediaType = [fields.media_type, fields.mediaType, fields.mimeType].find((type) => typeof type === "string");
  const sources = [fields.url, fields.uri, fields.image_url, fields.imageUrl, fields.image, fields.data, fields.value];
  const source = sources.find((value) => typeof value === "string");
  return source === undefined ? undefined : { source, mediaType };
}

/** The attachment that a part stands for, if it does. */
export function referenceIn(part: unknown): string | undefined {
  const source = mediaIn(part)?.source ?? "";
  return parseReference(source) && source;
}

/** The image that a part stands for, if it does: a data URL, a path or an address. */
export function imageIn(part: unknown): string | undefined {
  const { source, mediaType } = mediaIn(part) ?? {};
  if (!source || parseReference(source)) return undefined;
  if (source.startsWith("data:image/")) return source;
  if (!String(mediaType ?? fieldsOf(part).type).match(/image|screenshot/)) return undefined;
  return /^[\w+/]+=*$/.test(source) ? `data:${mediaType ?? "image/png"};base64,${source}` : source;
}

const MAX_DEPTH = 4;

/** How a PNG begins in base64. An image generation's result is that and nothing else. */
const PNG = "iVBORw0KGgo";

/** The images anywhere near the top of a tool's own data. */
export function imagesWithin(value: unknown, depth = 0): string[] {
  if (typeof value === "string" && value.startsWith(PNG)) return [`data:image/png;base64,${value}`];
  const own = typeof value === "string" && value.startsWith("data:image/") ? value : imageIn(value);
  if (own) return [own];
  return depth < MAX_DEPTH ? Object.values(fieldsOf(value)).flatMap((inner) => imagesWithin(inner, depth + 1)) : [];
}
