import { create as contentDisposition } from "content-disposition";
import type { Precondition } from "../../src/contract/calls.ts";
import { HaversackError, hasCode } from "../../src/contract/errors.ts";
import type { ByteRange, FileContent, FileInfo, Workspace, WrittenFile } from "../../src/contract/files.ts";
import { etagOf, HEADER } from "../../src/wire/headers.ts";
import { streamFrom } from "../../src/wire/streams.ts";
import { content, empty, isUnchanged, type Json, missing, type Reply, versioned } from "./answers.ts";
import { bodyOf, mediaTypeOf } from "./body.ts";

/** Types that cannot run script. A comma would let a browser read a second type. */
const INERT =
  /^(text\/(plain|markdown|csv)|application\/json|image\/(png|jpeg|gif|webp|avif|bmp)|(audio|video)\/\w+)(;[^,]*)?$/i;

/** What curl, and clients generated from the OpenAPI document, say of every body unless they are told otherwise. */
const SAID_OF_ANY_BODY: unknown[] = ["application/x-www-form-urlencoded", "application/octet-stream"];

const SANDBOX = "sandbox; default-src 'none'; img-src 'self'; media-src 'self'; style-src 'unsafe-inline'";

/** One range of bytes. Several, or one that is malformed, may be ignored, and are. */
function rangeIn(request: Request): ByteRange | undefined {
  const [, first, last] = /^bytes=(\d{0,15})-(\d{0,15})$/i.exec(request.headers.get("Range") ?? "") ?? [];
  if (!first) return Number(last) > 0 ? { suffix: Number(last) } : undefined;
  if (!last) return { offset: Number(first) };
  const length = Number(last) - Number(first) + 1;
  return length > 0 ? { offset: Number(first), length } : undefined;
}

function headersOf(file: FileInfo, download = false): Record<string, string> {
  const type = download || !INERT.test(file.contentType) ? "attachment" : "inline";
  return {
    "Content-Type": file.contentType,
    "Content-Disposition": contentDisposition(file.path.slice(file.path.lastIndexOf("/") + 1), { type }),
    "Content-Security-Policy": SANDBOX,
    "Cache-Control": "private, no-cache, no-transform",
    "Accept-Ranges": "bytes",
    "Last-Modified": new Date(file.modifiedAt).toUTCString(),
    ETag: etagOf(file.version),
    [HEADER.size]: String(file.size),
  };
}

/**
 * The rest of a download, if the file is still the version that it began with. A date proves nothing, since a file can
 * change twice in a second.
 */
async function resume(
  workspace: Pick<Workspace, "read" | "stat">,
  path: string,
  range: ByteRange,
  ifRange: string,
  pinned?: string,
): Promise<FileContent | null> {
  const version = (await workspace.stat(path))?.version;
  if (version === undefined || etagOf(version) !== ifRange) return null;
  return workspace.read(path, { range, ifVersion: pinned ?? version }).catch((error: unknown) => {
    if (hasCode(error, "precondition_failed")) return null;
    throw error;
  });
}

async function open(
  request: Request,
  workspace: Pick<Workspace, "read" | "stat">,
  path: string,
  ifVersion?: string,
): Promise<FileContent> {
  const range = request.method === "GET" ? rangeIn(request) : undefined;
  const ifRange = request.headers.get("If-Range");
  const rest = range && ifRange ? await resume(workspace, path, range, ifRange, ifVersion) : null;
  return (
    rest ?? (await workspace.read(path, { range: ifRange ? undefined : range, ifVersion })) ?? missing(`file "${path}"`)
  );
}

/** The one answer that carries a file, to a token or to a link. */
export async function serveFile(
  request: Request,
  workspace: Pick<Workspace, "read" | "stat">,
  path: string,
  { version, download }: { version?: string; download?: boolean },
): Promise<Reply<200 | 206, string> | Reply<304, null>> {
  const file = await open(request, workspace, path, version);
  const { body, range, size, contentType } = file;
  const headers = headersOf(file, download);
  if (isUnchanged(request, file.version)) return body.cancel().then(() => empty(304, headers));
  headers["Content-Length"] = String(range?.length ?? size);
  if (range) headers["Content-Range"] = `bytes ${range.offset}-${range.offset + range.length - 1}/${size}`;
  if (request.method === "HEAD") return body.cancel().then(() => content(200, contentType, null, headers));
  return content(range ? 206 : 200, contentType, body, headers);
}

/** The one way that a request's body becomes a file. */
export async function receiveFile(
  request: Request,
  workspace: Pick<Workspace, "write">,
  path: string,
  terms: Precondition & { maxBytes: number; limit?: string; contentType?: string },
): Promise<Reply<200, Json<WrittenFile>>> {
  const { maxBytes, limit = "maxBytes", ...options } = terms;
  const { pieces, size } = bodyOf(request, (actual) => {
    if (actual <= maxBytes) return;
    const message = `The file is over the limit ${limit}: ${actual} > ${maxBytes}.`;
    throw new HaversackError("limit_exceeded", message, { limit, max: maxBytes });
  });
  const declared = SAID_OF_ANY_BODY.includes(mediaTypeOf(request)) ? null : request.headers.get("Content-Type");
  const contentType = options.contentType ?? declared ?? undefined;
  return versioned(await workspace.write(path, streamFrom(pieces), { ...options, contentType, size }));
}
