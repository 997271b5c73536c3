// A tool's output, and a message of a framework that is not known, can hold bytes anywhere.
import { type Filling, mapItems, type Spot, textOf, type Visit } from "./format.ts";
import { base64Of, isBase64 } from "./sources.ts";

/** Anything shorter costs less in the log than as an object of its own. */
const LEAST_CHARACTERS = 1024;
const MOST_DEPTH = 64;

/** How the common formats begin in base64. */
const SIGNATURES = {
  iVBORw0KGgo: "image/png",
  "/9j/": "image/jpeg",
  R0lGOD: "image/gif",
  JVBERi0: "application/pdf",
};
const WEBP = /^UklGR.{6}XRUJQ/;

const typeBySignature = (base64: string): string | undefined =>
  Object.entries(SIGNATURES).find(([start]) => base64.startsWith(start))?.[1] ??
  (WEBP.test(base64) ? "image/webp" : undefined);

const NAMES_ONE = /^(https?:[^\s#]{0,3000}#)?attachment:[0-9a-f]{32}\//;

type Fields = Record<string, unknown>;

const firstText = (fields: Fields, ...names: string[]): string | undefined =>
  names.map((name) => fields[name]).find((value) => typeof value === "string");

/** What the fields beside a value say of it. */
const factsIn = (fields: Fields): Pick<Spot, "contentType" | "name"> => ({
  contentType: firstText(fields, "mediaType", "mimeType", "media_type", "mime_type", "contentType"),
  name: firstText(fields, "filename", "fileName"),
});

/** Only base64 that decodes and encodes to itself is taken, and only if something says that it is a file. */
function spotOf(value: unknown, facts: Pick<Spot, "contentType" | "name">): Spot | undefined {
  const isBytes = value instanceof Uint8Array || value instanceof ArrayBuffer;
  const text = isBytes ? base64Of(value instanceof Uint8Array ? value : new Uint8Array(value)) : value;
  if (typeof text !== "string") return undefined;
  if (NAMES_ONE.test(text)) return { ...facts, value: text };
  if (text.length < LEAST_CHARACTERS) return undefined;
  const [head] = /^data:[\w.+-]+\/[\w.+-]+;base64,/.exec(text) ?? [""];
  const contentType = head ? undefined : (facts.contentType ?? typeBySignature(text));
  const data = text.slice(head.length);
  if (!(head || isBytes || contentType) || data.length % 4 || !isBase64(data)) return undefined;
  if (btoa(atob(data.slice(-4).replace(/^.?=.*|===$/, ""))) !== data.slice(-4)) return undefined;
  return { name: facts.name, contentType, value: text, isBase64: !head, wantsBase64: !head };
}

const isPlain = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));

/** Given a copy of an object in which a note now stands for a file, it may return what is to replace that object. */
export type Mend = (fields: Fields, note: string) => unknown;

/** Visits the files anywhere in a value. */
export function mapValue(root: unknown, visit: Visit, mend?: Mend): unknown {
  /** Notes that no object around them has been mended for. */
  const loose: string[] = [];

  function walk(value: unknown, facts: Pick<Spot, "contentType" | "name">, depth: number): unknown {
    const spot = spotOf(value, facts);
    const filling: Filling | undefined = spot && visit(spot);
    if (filling && "note" in filling) loose.push(filling.note);
    if (filling) return textOf(filling);
    if (depth > MOST_DEPTH) return value;
    if (Array.isArray(value)) return mapItems(value, (item) => [walk(item, {}, depth + 1)]);
    if (!isPlain(value)) return value;
    const { contentType = facts.contentType, name = facts.name } = factsIn(value);
    const before = loose.length;
    const fields = Object.entries(value).map(([key, own]) => [key, walk(own, { contentType, name }, depth + 1)]);
    if (fields.every(([key, own]) => own === value[key as string])) return value;
    const copy = Object.fromEntries(fields);
    const mended = loose.length > before ? mend?.(copy, loose.slice(before).join(" ")) : undefined;
    if (mended !== undefined) loose.length = before;
    return mended ?? copy;
  }
  return walk(root, {}, 0);
}

const QUOTED = RegExp(
  String.raw`(?<=^|")(?:data:|attachment:|https?:|UklGR|${Object.keys(SIGNATURES).join("|")})[^"\\]*(?=$|\\*")`,
  "g",
);

/** Visits the files in text that is JSON, or is one file. All else in it stays byte for byte. */
export const mapText = (text: string, visit: Visit): string =>
  text.replace(QUOTED, (found) => mapValue(found, visit) as string);
