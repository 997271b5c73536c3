import { checkJson } from "../../wire/json-check.ts";
import { stringsIn } from "../../wire/json-parts.ts";
import { fieldsOf, MAX_MESSAGE_VALUES, type MessageParts, partsOf } from "../../wire/messages.ts";

/** Stands between two values of an entry, so that neither a phrase nor a preview runs from one into the next. */
export const BETWEEN_VALUES = "\0";

/** What a person reads in an entry. */
export interface Readable {
  id?: string;
  role?: string;
  text: string;
}

const MAX_ID_LENGTH = 256;

/** Only so much of an entry is built at once: millions of small values would take many times the room of their text. */
const VALUES_PER_JOIN = 4096;

/** No script stacks this many marks on a letter, and normalising takes the square of their number. */
const MARK_PILE = /(?<!\p{M})\p{M}{256}/u;

export const normalised = (text: string): string =>
  text.length > 4096 && MARK_PILE.test(text) ? text : text.normalize("NFC");

const DATA_URL = /\bdata:[\w/+.;=-]{0,100};base64,[\w+/=-]*/g;

/** As long as a line of base64 in a mail, and longer than any id or token that a person would look for. */
const LONG_RUN = /(?<![\w+/-])[\w+/-]{76}[\w+/-]*={0,2}/g;

/** Two fifths of base64 are capitals, where a long path or name has few. */
function isBase64(run: string): boolean {
  const sample = run.slice(0, 1024);
  return /[a-z]/.test(sample) && sample.replace(/[^A-Z]/g, "").length > sample.length / 4;
}

/** A reference to an attachment stands where its bytes stood. */
const withoutBytes = (text: string): string =>
  /^attachment:[0-9a-f]{32}\//.test(text)
    ? ""
    : text.replace(DATA_URL, "").replace(LONG_RUN, (run) => (isBase64(run) ? "" : run));

/** The types of the parts that frameworks wrap content in, be it a message's or a tool's. */
const TEXT_PART = /^((input_|output_)?text|json|content|refusal|error-(text|json))$/;
const MEDIA_PART = /^((input_|output_)?(image|audio|video|file)([_-](url|data|id))?|media|document|binary|data|uri)$/;

/** Fields of a part that say how it is kept or sent, and not what it holds. */
const PLUMBING = /^(type|id|state|cache_control|provider(Metadata|Options|Data)|additional_properties|logprobs)$/;
const ENCODING = /^(m(edia|ime)_?type|detail|format|file_?id|source_?id)$/i;
const CONTENT = /^(text|value|data|source|resource|(image|audio|file)(_?(url|data|id))?|m(edia|ime)_?type)$/i;
const PAYLOAD = /^(data|file_data|image|audio|blob)$/;

const hasFewValues = (json: string): boolean =>
  json.length <= MAX_MESSAGE_VALUES || checkJson(json, 2 ** 31).values <= MAX_MESSAGE_VALUES;

/** Parses valid JSON, with each number as a string of its own digits: 17.50 is not read as 17.5. */
function parseKeepingDigits(json: string): unknown {
  let isInString = false;
  const quoted = json.replace(/\\.|"|(?<=[:,[\s])-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' ? token : `"${token}"`;
  });
  return JSON.parse(quoted);
}

/** Tools' arguments and results often come as JSON inside a string. */
function unpacked(text: string): unknown {
  if (!/^\s*[[{]/.test(text)) return text;
  try {
    const { depth, values } = checkJson(text, 64);
    return depth <= 64 && values <= MAX_MESSAGE_VALUES ? parseKeepingDigits(text) : text;
  } catch {
    return text;
  }
}

/** `role` says what the value is known to be. A tool's input is all data, whatever its fields are called. */
function collect(found: string[], value: unknown, role: "input" | "output" | "part" | "media"): void {
  if (typeof value === "string" || typeof value === "number") found.push(String(value));
  if (typeof value !== "object" || value === null) return;
  // A tool's own data may have a `type` too, but none of the fields that a part keeps its content in.
  const mayWrap = role === "output" ? Object.keys(value).some((name) => CONTENT.test(name)) : role !== "input";
  const type = mayWrap ? String(fieldsOf(value).type) : "";
  const isMedia = role === "media" || MEDIA_PART.test(type);
  const isWrapper = role === "part" || isMedia || TEXT_PART.test(type);
  const isPlainText = type === "text" && role === "media";
  for (const [name, field] of Object.entries(value)) {
    if (isWrapper && (PLUMBING.test(name) || ENCODING.test(name))) continue;
    if (isMedia && !isPlainText && PAYLOAD.test(name) && typeof field === "string") continue;
    const isText = role === "output" && isWrapper && typeof field === "string";
    collect(found, isText ? unpacked(field) : field, isMedia ? "media" : role === "input" ? role : "output");
  }
}

function valuesOf({ plain = [], reasoning = "", calls, results }: MessageParts): string[] {
  const found: string[] = [];
  const inner = (value: unknown): unknown => (typeof value === "string" ? unpacked(value) : value);
  // An approval only repeats its call.
  const isOwn = ({ id }: { id: string }): boolean => !id.startsWith("approval:");
  for (const part of plain) {
    const { text } = fieldsOf(part);
    collect(found, typeof text === "string" ? text : part, "part");
  }
  found.push(reasoning);
  for (const { input } of calls.filter(isOwn)) collect(found, inner(input), "input");
  for (const { output } of results.filter(isOwn)) collect(found, inner(output), "output");
  return found.map(withoutBytes).filter(Boolean);
}

/** A host's own entry may have a `role`, or a `type` like a call's, and keep its text under other names. */
const isKnown = ({ plain, reasoning, calls, results }: MessageParts): boolean =>
  plain !== undefined ||
  reasoning !== undefined ||
  calls.some(({ input }) => input !== undefined) ||
  results.some(({ output }) => output !== undefined);

function joined(values: Iterable<string>): string {
  const done: string[] = [];
  let run: string[] = [];
  for (const value of values) {
    if (run.push(normalised(value)) < VALUES_PER_JOIN) continue;
    done.push(run.join(BETWEEN_VALUES));
    run = [];
  }
  return done.concat(run).join(BETWEEN_VALUES);
}

/** Of a message: its text, and the values in its tool calls and results. Of any other entry: every string value. */
export function readableOf(line: string): Readable {
  const entry = hasFewValues(line) ? fieldsOf(JSON.parse(line)) : {};
  const parts = partsOf(entry);
  const id = [entry.id, entry.uuid, entry.message_id].find((each) => typeof each === "string");
  const named = { ...(id && id.length <= MAX_ID_LENGTH && { id }), ...(parts && { role: parts.role }) };
  if (!parts || !isKnown(parts)) return { ...named, text: joined(stringsIn(line)) };
  const hasData = [...parts.calls.map(({ input }) => input), ...parts.results.map(({ output }) => output)].some(
    (value) => typeof value !== "string",
  );
  return { ...named, text: joined(valuesOf((hasData && partsOf(parseKeepingDigits(line))) || parts)) };
}
