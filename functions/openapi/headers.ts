import * as z from "zod";
import { HEADER, JSONL } from "../../src/wire/headers.ts";
import type { Answers } from "../http/answers.ts";
import type { Route } from "../route.ts";

const DESCRIPTIONS: Record<string, string> = {
  "If-Match": "The version that must be current, with or without the ETag's quotes.",
  "If-None-Match": "On a write, `*` to create only. On a read, an ETag with its quotes, to get 304 if it is current.",
  "Idempotency-Key": "A repeat with the same key and body is stored once.",
  "Last-Event-ID": "The id of the last event that was received.",
  Range: "One range, such as `bytes=0-99`.",
  "If-Range": "The ETag that the earlier part came with.",
  ETag: "The version, in quotes.",
  "Retry-After": "Seconds to wait before trying again.",
  [HEADER.retryAge]: "On a repeat: milliseconds since the first attempt began.",
  [HEADER.first]: "The position of the first entry in the body.",
  [HEADER.entries]: "How many entries the body holds.",
  [HEADER.count]: "The whole log's length.",
  [HEADER.size]: "The whole file's size in bytes.",
  [HEADER.life]: "Send `?` to be told the session's life, then that, to have writes refused once it is deleted.",
  [HEADER.requestId]: "Names this request in the service's log.",
};

const COUNTS: readonly string[] = [
  HEADER.retryAge,
  HEADER.first,
  HEADER.entries,
  HEADER.count,
  HEADER.size,
  "Retry-After",
];

export const headerOf = (name: string): object => ({
  description: DESCRIPTIONS[name],
  schema: COUNTS.includes(name) ? { type: "integer", format: "int64" } : { type: "string" },
});

const takesPin = ({ path }: Route): boolean => /^\/v1\/(sessions|workspaces)\/\{/.test(path);

export const requestHeadersOf = (route: Route): string[] => [
  ...(route.headers ?? []),
  ...(takesPin(route) ? [HEADER.life] : []),
];

export const PROBLEM_HEADERS = [HEADER.requestId, "Retry-After"];

/** The headers that an answer may carry, by the kind of its body. */
export function responseHeadersOf(route: Route, status: string, answer: Answers[number]): string[] {
  const isFile = answer === "*/*";
  const isVersioned = answer instanceof z.ZodObject ? "version" in answer.shape : isFile || 304 in route.answers;
  const carried: [boolean, ...string[]][] = [
    [true, HEADER.requestId],
    [takesPin(route), HEADER.life],
    [isVersioned, "ETag"],
    [isFile, HEADER.size, "Last-Modified"],
    [isFile || answer === "application/zip", "Content-Disposition"],
    [status === "206", "Content-Range"],
    [answer === JSONL && !route.path.endsWith("/snapshot"), HEADER.entries],
    [answer === JSONL && isVersioned, HEADER.first, HEADER.count],
  ];
  return carried.flatMap(([applies, ...names]) => (applies ? names : []));
}
