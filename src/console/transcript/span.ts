import type { HistoryPage } from "../../client/index.ts";
import { referencesIn } from "../../contract/attachments.ts";
import { type MessageView, viewOf } from "../../wire/messages.ts";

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
function imagesIn(entry: unknown): string[] {
  const outer: Fields = Object(entry);
  const message: Fields = outer.role ? outer : Object(outer.message);
  const parts = message.parts ?? message.contents ?? message.content;
  return Array.isArray(parts) ? parts.flatMap(imageIn) : [];
}

/** Entries read at a time. */
export const PAGE = 50;

/** Entries held at a time, whatever the log's length. */
export const MAX_ENTRIES = 200;

export interface Entry {
  position: number;
  /** The JSON as it is stored. */
  line: string;
  view: MessageView | null;
  images: string[];
  /** The references to attachments, anywhere in it. */
  attachments: string[];
}

/** The stretch of a log that is on the page. */
export interface Span {
  first: number;
  entries: Entry[];
  /** The whole log's length. */
  count: number;
}

type Page = Omit<HistoryPage<string>, "version">;

export const endOf = ({ first, entries }: Span): number => first + entries.length;

export function spanOf({ first, entries, count }: Page): Span {
  const parsed = entries.map((line, index) => {
    const value: unknown = JSON.parse(line);
    const attachments = [...new Set(referencesIn(line))];
    const images = imagesIn(value).filter((source) => !attachments.includes(source));
    return { position: first + index, line, view: viewOf(value), images, attachments };
  });
  return { first, entries: parsed, count };
}

/** Adds what `page` has just before or after the span, and lets go of entries at the other end. */
export function extended(span: Span, page: Page): Span {
  const count = Math.max(span.count, page.count);
  if (page.first > endOf(span) || page.first + page.entries.length < span.first) return { ...span, count };
  const { entries } = spanOf(page);
  const before = entries.filter(({ position }) => position < span.first);
  const all = [...before, ...span.entries, ...entries.filter(({ position }) => position >= endOf(span))];
  const kept = before.length ? all.slice(0, MAX_ENTRIES) : all.slice(-MAX_ENTRIES);
  return { first: kept[0]?.position ?? span.first, entries: kept, count };
}
