import { create as contentDisposition } from "content-disposition";
import type * as z from "zod";
import type { Progress } from "../../src/contract/calls.ts";
import { HaversackError } from "../../src/contract/errors.ts";
import { etagOf } from "../../src/wire/headers.ts";
import { streamFrom } from "../../src/wire/streams.ts";
import { SENT_IN_PIECES } from "../trace.ts";
import { jsonPieces, textLengthOf } from "./json-pieces.ts";

/** What a route declares for each status: a JSON schema, one or more media types, or null for no body. */
export type Answers = Record<number, z.ZodType | string | readonly string[] | null>;

/**
 * A response whose type tells its status and its body: `Json<T>`, a media type, or null for none.
 * Only the functions below make one, so a plain `Response` fits no declaration.
 */
export type Reply<Status, Body> = Response & { readonly status: Status; readonly "~body": Body };

/** `fields` is there because TypeScript would let `value` have fields that the schema leaves out. */
export type Json<T, Fields = FieldsOf<T>> = { value: T; fields: Fields };

/** The path of each field at any depth, such as "entries.name". */
type FieldsOf<T> = T extends readonly (infer Item)[]
  ? FieldsOf<Item>
  : T extends object
    ? { [K in keyof T & string]: string extends K ? K : K | `${K}.${FieldsOf<T[K]>}` }[keyof T & string]
    : never;

type BodyFor<A> = A extends z.ZodType
  ? Json<z.output<A>>
  : A extends "*/*"
    ? string
    : A extends readonly (infer Type)[]
      ? Type
      : A;

/** All that a handler may return, given its route's answers. */
export type ReplyFor<A extends Answers> = { [Status in keyof A]: Reply<Status, BodyFor<A[Status]>> }[keyof A];

/** An answer with more text than this is encoded as it is sent. */
const MAX_WHOLE_LENGTH = 512 * 1024;

export function json<T>(value: T, headers?: Record<string, string>): Reply<200, Json<T>> {
  if (textLengthOf(value) <= MAX_WHOLE_LENGTH) return Response.json(value, { headers }) as Reply<200, Json<T>>;
  const response: Response = content(200, "application/json", streamFrom(jsonPieces(value)), headers);
  SENT_IN_PIECES.add(response);
  return response as Reply<200, Json<T>>;
}

/** A body that is sent as it is. It is null for a HEAD request. */
export function content<Status extends number, Type extends string>(
  status: Status,
  type: Type,
  body: BodyInit | null,
  headers?: Record<string, string>,
): Reply<Status, Type> {
  return new Response(body, { status, headers: { ...headers, "Content-Type": type } }) as Reply<Status, Type>;
}

export const empty = <Status extends number>(status: Status, headers?: HeadersInit): Reply<Status, null> =>
  new Response(null, { status, headers }) as Reply<Status, null>;

export const noContent = (): Reply<204, null> => empty(204);

/** JSON, with its version as the ETag. */
export const versioned = <T extends { version: string }>(value: T): Reply<200, Json<T>> =>
  json(value, { ETag: etagOf(value.version) });

/** 202 with the cursor while steps are left, then 204. */
export const stepped = ({ cursor }: Progress): Reply<202, Json<Progress>> | Reply<204, null> =>
  cursor === undefined ? noContent() : (Response.json({ cursor }, { status: 202 }) as Reply<202, Json<Progress>>);

export const zipped = (name: string, archive: BodyInit): Reply<200, "application/zip"> =>
  content(200, "application/zip", archive, { "Content-Disposition": contentDisposition(`${name}.zip`) });

/** Whether the request's `If-None-Match` names this version, so that 304 is the answer. */
export function isUnchanged(request: Request, version: string): boolean {
  const tags = request.headers.get("If-None-Match")?.split(",") ?? [];
  return tags.some((tag) => ["*", etagOf(version), `W/${etagOf(version)}`].includes(tag.trim()));
}

export const notModified = (version: string): Reply<304, null> => empty(304, { ETag: etagOf(version) });

/** For a call that found nothing. `what` completes "There is no …". */
export function missing(what: string): never {
  throw new HaversackError("not_found", `There is no ${what}.`, { missing: true });
}
