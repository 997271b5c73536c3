type Fields = Record<string, unknown>;

/** The formats keep an image's address or bytes under one of a few names, in the part or one level down. */
function imageIn(part: unknown): string[] {
  const outer: Fields = Object(part);
  const nested = [outer.source, outer.image_url].filter((value) => typeof value === "object");
  const fields: Fields = Object.assign({}, typeof part === "object" && part, ...nested);
  const mediaType = [fields.media_type, fields.mediaType, fields.mimeType].find((type) => typeof type === "string");
  const source = fields.url ?? fields.uri ?? fields.image_url ?? fields.image ?? fields.data ?? fields.value;
  const kind = mediaType ?? outer.type;
  if (typeof source !== "string" || typeof kind !== "string" || !kind.includes("image")) return [];
  return [/^[\w+/]+=*$/.test(source) ? `data:${mediaType ?? "image/png"};base64,${source}` : source];
}

/** The images among a message's parts: each a data URL, a path or an address. */
export function imagesIn(entry: unknown): string[] {
  const outer: Fields = Object(entry);
  const message: Fields = outer.role ? outer : Object(outer.message);
  const parts = message.parts ?? message.contents ?? message.content;
  return Array.isArray(parts) ? parts.flatMap(imageIn) : [];
}
