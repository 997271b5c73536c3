import type { Progress } from "../../src/contract/calls.ts";
import { HaversackError } from "../../src/contract/errors.ts";
import { etagOf } from "../../src/wire/headers.ts";

export const noContent = (): Response => new Response(null, { status: 204 });

/** JSON, with its version as the ETag. */
export const versioned = (value: { version: string }): Response =>
  Response.json(value, { headers: { ETag: etagOf(value.version) } });

/** 202 with the cursor while steps are left, then 204. */
export const stepped = ({ cursor }: Progress): Response =>
  cursor === undefined ? noContent() : Response.json({ cursor }, { status: 202 });

/** Whether the request's `If-None-Match` names this version, so that 304 is the answer. */
export function isUnchanged(request: Request, version: string): boolean {
  const tags = request.headers.get("If-None-Match")?.split(",") ?? [];
  return tags.some((tag) => ["*", etagOf(version), `W/${etagOf(version)}`].includes(tag.trim()));
}

export const notModified = (version: string): Response =>
  new Response(null, { status: 304, headers: { ETag: etagOf(version) } });

/** For a call that found nothing. `what` completes "There is no …". */
export function missing(what: string): never {
  throw new HaversackError("not_found", `There is no ${what}.`, { missing: true });
}
